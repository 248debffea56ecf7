#include "paje/lines.h"

#include "base/memory.h"
#include "base/text.h"

#include <endian.h>
#include <stdarg.h>

enum {
    NANOS = 1000000000,
};

void lines_open(struct lines *lines, unsigned precision)
{
    *lines = (struct lines){.precision = precision, .time = -1, .second = -1};
}

void lines_close(struct lines *lines)
{
    free(lines->text);
}

void lines_grow(struct lines *lines, size_t room)
{
    if (lines->capacity - lines->length < room)
        lines->text = array_grow(lines->text, &lines->capacity, lines->length + room, 1);
}

/* Splits the number in halves, quarters and digits, all within one register. */
static void put_eight_digits(char *at, uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007fU;
    uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    uint64_t digits = htole64(((twos - 10 * tens) << 8 | tens) + 0x3030303030303030U);
    memcpy(at, &digits, sizeof digits);
}

/* Fewer decimals cut the time short, which keeps the order and never overstates it. */
void lines_set_time(struct lines *lines, int64_t time)
{
    struct token *stamp = &lines->stamp;
    lines->time = time;
    if (time / NANOS != lines->second) {
        lines->second = time / NANOS;
        memset(stamp->text, '0', sizeof stamp->text);
        stamp->text[0] = ' ';
        char *point = text_put_decimal(stamp->text + 1, (uint64_t)lines->second);
        *point = '.';
        lines->fraction_at = (uint8_t)(point + 1 - stamp->text);
        stamp->length = (uint8_t)(lines->fraction_at + lines->precision - !lines->precision);
    }
    uint32_t nanos = (uint32_t)((uint64_t)time % NANOS);
    stamp->text[lines->fraction_at] = (char)('0' + nanos / (NANOS / 10));
    put_eight_digits(stamp->text + lines->fraction_at + 1, nanos % (NANOS / 10));
}

void lines_print(struct lines *lines, const char *format, ...)
{
    for (size_t room = LINES_ROOM;;) {
        lines_grow(lines, room);
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(lines->text + lines->length, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            lines->length += length;
            return;
        }
        room = length + 1;
    }
}

static void put_text(struct lines *lines, const char *text)
{
    lines_grow(lines, strlen(text));
    for (; *text; text++) {
        bool is_control = (unsigned char)*text < ' ' || *text == 0x7f;
        lines->text[lines->length++] = (char)(is_control ? ' ' : *text == '"' ? '\'' : *text);
    }
}

void lines_quote(struct lines *lines, const char *text)
{
    lines_print(lines, "\"");
    put_text(lines, *text ? text : " ");
    lines_print(lines, "\"");
}

void lines_comment(struct lines *lines, const char *text)
{
    lines_print(lines, "# ");
    put_text(lines, text);
    lines_print(lines, "\n");
}

struct token token_format(const char *format, ...)
{
    struct token token = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(token.text, sizeof token.text, format, arguments);
    va_end(arguments);
    token.length = (uint8_t)strlen(token.text);
    return token;
}
