#include "cli/launcher.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define OPEN_MPI_LIST "mca_base_env_list"

typedef ARRAY(char *) word_list;

enum launcher {
    LAUNCHER_UNKNOWN,
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA,
    LAUNCHER_SRUN,
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_option(const char *word, const char *name)
{
    return word[0] == '-' && strcmp(word + 1 + (word[1] == '-'), name) == 0;
}

static void word_replace(char **word, char *text)
{
    free(*word);
    *word = text;
}

static void words_insert(word_list *words, size_t at, const char *word)
{
    ARRAY_PUSH(*words, NULL);
    memmove(&words->items[at + 1], &words->items[at], (words->count - 1 - at) * sizeof(char *));
    words->items[at] = string_copy(word);
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The file that a shell would run, with links followed; or NULL. The caller frees it. */
static char *program_find(const char *word)
{
    if (strchr(word, '/'))
        return is_program(word) ? realpath(word, NULL) : NULL;
    char *found = NULL;
    for (const char *folder = getenv("PATH"); folder && !found;) {
        int length = (int)strcspn(folder, ":");
        char *path = string_format("%.*s%s%s", length, folder, length ? "/" : "", word);
        found = is_program(path) ? realpath(path, NULL) : NULL;
        free(path);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return found;
}

static bool has_neighbour(const char *path, const char *name)
{
    char *neighbour = string_format("%.*s%s", (int)(basename(path) - path), path, name);
    bool found = is_program(neighbour);
    free(neighbour);
    return found;
}

/* Goes by the files. To ask for --version might start the job, if the launcher is a script. */
static enum launcher launcher_identify(const char *word)
{
    char *path = program_find(word);
    if (!path)
        return LAUNCHER_UNKNOWN;
    const char *name = basename(path);
    bool generic = strcmp(name, "mpirun") == 0 || strcmp(name, "mpiexec") == 0;
    enum launcher launcher = LAUNCHER_UNKNOWN;
    if (strcmp(name, "orterun") == 0 || (generic && has_neighbour(path, "ompi_info")))
        launcher = LAUNCHER_OPEN_MPI;
    else if (strcmp(name, "mpiexec.hydra") == 0)
        launcher = LAUNCHER_HYDRA;
    else if (strcmp(basename(word), "srun") == 0)
        launcher = LAUNCHER_SRUN;
    free(path);
    return launcher;
}

static word_list traced_variables(void)
{
    word_list names = {0};
    for (char **entry = environ; *entry; entry++)
        if (starts_with(*entry, PRELOAD "=") || starts_with(*entry, "RANKLINE_"))
            ARRAY_PUSH(names, string_format("%.*s", (int)strcspn(*entry, "="), *entry));
    return names;
}

static void words_free(word_list *words)
{
    ARRAY_EACH (word, *words)
        free(*word);
    ARRAY_FREE(*words);
}

/* A value that the line gives LD_PRELOAD would replace ours, so ours goes in front of it. */
static void preload_merge(char **word, const char *value)
{
    const char *ours = getenv(PRELOAD);
    if (ours && !strstr(value, ours))
        word_replace(word, string_format("%.*s%s:%s", (int)(value - *word), *word, ours, value));
}

/* Adds the names that it lacks to a list of NAME or NAME=value, from `start` of the word on. */
static void list_extend(char **word, size_t start, char separator, const word_list *names)
{
    ARRAY_EACH (name, *names) {
        const char *item = *word + start;
        size_t length = strlen(*name);
        while (item && !(starts_with(item, *name) &&
                         (!item[length] || item[length] == '=' || item[length] == separator))) {
            item = strchr(item, separator);
            item = item ? item + 1 : NULL;
        }
        if (!item)
            word_replace(
                word, string_format("%s%.*s%s", *word, (*word)[start] != '\0', &separator, *name));
        else if (item[length] == '=' && strcmp(*name, PRELOAD) == 0)
            preload_merge(word, item + length + 1);
    }
}

/* Open MPI refuses -x beside this list, so the names go into it where there is one. */
static bool open_mpi_extend_list(word_list *words, size_t launcher, const word_list *names)
{
    const char *delimiter = getenv("OMPI_MCA_" OPEN_MPI_LIST "_delimiter");
    char **list = NULL;
    for (size_t at = launcher + 1; at + 2 < words->count; at++) {
        char **word = &words->items[at];
        if (!is_option(word[0], "mca") && !is_option(word[0], "gmca"))
            continue;
        if (strcmp(word[1], OPEN_MPI_LIST) == 0)
            list = &word[2];
        else if (strcmp(word[1], OPEN_MPI_LIST "_delimiter") == 0)
            delimiter = word[2];
    }
    const char *inherited = getenv("OMPI_MCA_" OPEN_MPI_LIST);
    char separator = *(delimiter && *delimiter ? delimiter : ";");
    if (list) {
        list_extend(list, 0, separator, names);
    } else if (inherited) {
        char *extended = string_copy(inherited);
        list_extend(&extended, 0, separator, names);
        setenv("OMPI_MCA_" OPEN_MPI_LIST, extended, 1);
        free(extended);
    }
    return list || inherited;
}

/* -x holds for one program of an MPMD line only. */
static void open_mpi_rewrite(word_list *words, size_t launcher, const word_list *names)
{
    if (open_mpi_extend_list(words, launcher, names))
        return;
    for (size_t at = launcher; at < words->count; at++)
        if (at == launcher || strcmp(words->items[at], ":") == 0)
            ARRAY_EACH (name, *names) {
                words_insert(words, ++at, "-x");
                words_insert(words, ++at, *name);
            }
}

/* Hydra passes the whole environment unless told not to; -genv holds even then. */
static void hydra_rewrite(word_list *words, size_t launcher, const word_list *names)
{
    for (size_t at = launcher + 1; at + 2 < words->count; at++) {
        char **word = &words->items[at];
        if ((is_option(word[0], "genv") || is_option(word[0], "env")) &&
            strcmp(word[1], PRELOAD) == 0)
            preload_merge(&word[2], word[2]);
    }
    ARRAY_EACH (name, *names) {
        words_insert(words, ++launcher, "-genv");
        words_insert(words, ++launcher, *name);
        words_insert(words, ++launcher, getenv(*name));
    }
}

/* The value of --export is ALL, NONE, or a list that may start with ALL. */
static void slurm_extend_export(char **word, size_t start, const word_list *names)
{
    const char *value = *word + start;
    if (strcasecmp(value, "ALL") == 0)
        return;
    if (strcasecmp(value, "NONE") == 0)
        (*word)[start] = '\0';
    list_extend(word, start, ',', names);
}

/* `sbatch --export` reaches each srun of the script this way. */
static void slurm_extend_variable(const char *variable, const word_list *names)
{
    const char *inherited = getenv(variable);
    if (!inherited || !*inherited)
        return;
    char *value = string_copy(inherited);
    slurm_extend_export(&value, 0, names);
    setenv(variable, value, 1);
    free(value);
}

static bool srun_letter_takes_value(const char *word)
{
    return word[0] == '-' && word[1] && !word[2] && strchr("ABbCcDdeFGiJLMmNnopqrSTtWwx", word[1]);
}

/* The program's own arguments are left alone, up to the ":" of a heterogeneous job. */
static void srun_rewrite(word_list *words, size_t launcher, const word_list *names)
{
    bool in_options = true;
    for (size_t at = launcher + 1; at < words->count; at++) {
        char **word = &words->items[at];
        if (!in_options || strcmp(*word, ":") == 0) {
            in_options = strcmp(*word, ":") == 0;
        } else if (starts_with(*word, "--export=")) {
            slurm_extend_export(word, strlen("--export="), names);
        } else if (strcmp(*word, "--export") == 0 && ++at < words->count) {
            slurm_extend_export(word + 1, 0, names);
        } else if (srun_letter_takes_value(*word)) {
            at++;
        } else if (**word != '-') {
            char *program = program_find(*word);
            in_options = !program && !is_program(*word);
            free(program);
        }
    }
}

char **launcher_rewrite(char *const *line)
{
    word_list words = {0};
    for (; *line; line++)
        ARRAY_PUSH(words, string_copy(*line));
    ARRAY_EACH (word, words)
        if (starts_with(*word, PRELOAD "="))
            preload_merge(word, *word + strlen(PRELOAD "="));

    word_list names = traced_variables();
    slurm_extend_variable("SLURM_EXPORT_ENV", &names);
    slurm_extend_variable("SRUN_EXPORT_ENV", &names);
    /* The launcher may come after `time`, `nice` or the like. */
    enum launcher launcher = LAUNCHER_UNKNOWN;
    size_t at = 0;
    while (at < words.count && (launcher = launcher_identify(words.items[at])) == LAUNCHER_UNKNOWN)
        at++;
    if (launcher == LAUNCHER_OPEN_MPI)
        open_mpi_rewrite(&words, at, &names);
    else if (launcher == LAUNCHER_HYDRA)
        hydra_rewrite(&words, at, &names);
    else if (launcher == LAUNCHER_SRUN)
        srun_rewrite(&words, at, &names);
    words_free(&names);
    ARRAY_PUSH(words, NULL);
    return words.items;
}

void launcher_free(char **line)
{
    for (char **word = line; *word; word++)
        free(*word);
    free(line);
}
