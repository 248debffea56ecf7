/* Lines on stderr, written past stdio so that the program's streams are left alone. */
#ifndef PRELOAD_MESSAGE_H
#define PRELOAD_MESSAGE_H

#include <stdarg.h>

void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_vprint(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

#endif
