/* The text of a Paje file as it is made: a buffer, and quick ways to put numbers in it. */
#ifndef PAJE_LINES_H
#define PAJE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    /* What may be put after lines_begin() without a check: any line that has no text in it. */
    LINES_ROOM = 256,
};

/* A short text that is put with one copy of a fixed size. */
struct token {
    char text[31];
    uint8_t length;
};

struct lines {
    char *text;
    size_t length, capacity;
    unsigned precision;
    int64_t time, second; /* what `stamp` shows */
    struct token stamp;
    uint8_t fraction_at;
};

void lines_open(struct lines *lines, unsigned precision);
void lines_close(struct lines *lines);
void lines_grow(struct lines *lines, size_t room);
void lines_set_time(struct lines *lines, int64_t time);

void lines_print(struct lines *lines, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Users' text in quotes. Paje has no escapes, so a quote becomes ' and a control character a
 * space, as does the empty text. */
void lines_quote(struct lines *lines, const char *text);
void lines_comment(struct lines *lines, const char *text);

struct token token_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline char *put_token(char *at, const struct token *token)
{
    memcpy(at, token, sizeof *token);
    return at + token->length;
}

#define PUT_LITERAL(at, literal)                                                                   \
    ((char *)memcpy(at, literal, sizeof(literal)) + sizeof(literal) - 1)

/* Starts a line with an event's id and time, and returns where it goes on. */
static inline char *lines_begin(struct lines *lines, unsigned event, int64_t time)
{
    if (lines->capacity - lines->length < LINES_ROOM)
        lines_grow(lines, LINES_ROOM);
    if (time != lines->time)
        lines_set_time(lines, time);
    char *at = lines->text + lines->length;
    if (event >= 10)
        *at++ = '1';
    *at++ = (char)('0' + event % 10);
    return put_token(at, &lines->stamp);
}

/* Takes in what was put up to `at`. */
static inline void lines_advance(struct lines *lines, const char *at)
{
    lines->length = (size_t)(at - lines->text);
}

static inline void lines_end(struct lines *lines, char *at)
{
    *at = '\n';
    lines_advance(lines, at + 1);
}

#endif
