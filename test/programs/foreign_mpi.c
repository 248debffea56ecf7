/* With -DLIBRARY, a serial MPI library of an ABI that no one knows; without, a program for it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Allreduce(const void *in, void *out, int count, char type, char operation, short comm);
int MPI_Finalize(void);

#ifdef LIBRARY
int PMPI_Initialized(int *flag)
{
    *flag = 1;
    return 0;
}

int MPI_Init(int *argc, char ***argv)
{
    return 0;
}

int MPI_Allreduce(const void *in, void *out, int count, char type, char operation, short comm)
{
    *(int *)out = *(const int *)in + count + type + operation + comm;
    return 11;
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(void)
{
    int in = 10000, out;
    MPI_Init(NULL, NULL);
    int code = MPI_Allreduce(&in, &out, 1, 20, 100, 4000);
    printf("%d %d\n", out, code);
    return MPI_Finalize();
}
#endif
