// The C program as C++, amid the two things that break when a tool shadows libgcc's unwinder.
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

#define main run_calls
#include "language.c"
#undef main

static int guards_destroyed;

struct Guard {
    ~Guard()
    {
        guards_destroyed++;
    }
};

static void *wait_for_cancel(void *)
{
    Guard guard;
    for (;;)
        pause();
}

static void unwind_twice()
{
    try {
        Guard guard;
        throw std::runtime_error("unwinds");
    } catch (const std::runtime_error &) {
    }
    pthread_t thread;
    pthread_create(&thread, nullptr, wait_for_cancel, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}

int main()
{
    unwind_twice();
    run_calls();
    unwind_twice();
    return guards_destroyed == 4 ? 0 : 99;
}
