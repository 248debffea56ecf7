#include "recording/format.h"

static uint32_t field_words(uint32_t fields)
{
    const uint32_t single = FIELD_ROOT | FIELD_VALUE | FIELD_PLACE | FIELD_ERROR;
    const uint32_t doubled = FIELD_OBJECT | FIELD_TO | FIELD_FROM | FIELD_SENT | FIELD_RECEIVED |
                             FIELD_CREATED | FIELD_REQUEST | FIELD_KEY;
    uint32_t words = fields & FIELD_STATUS ? WORDS_OF(struct stored_status) : 0;
    for (uint32_t rest = fields & (single | doubled); rest; rest &= rest - 1)
        words += rest & -rest & single ? 1 : 2;
    return words;
}

uint32_t record_words(uint32_t head)
{
    const uint32_t entry_fields = 2 * FIELD_PLACE - 1;
    const uint32_t outcome_fields = 2 * FIELD_FRUITLESS - FIELD_PLACE;
    uint32_t upper = head_upper(head);
    switch (head_kind(head)) {
    case STORED_ENTER:
        return upper & ~entry_fields ? 0 : 2 + field_words(upper);
    case STORED_LEAVE:
        return upper & ~outcome_fields ? 0 : 1 + field_words(upper);
    case STORED_FOLD:
        return WORDS_OF(struct stored_fold);
    case STORED_MARK:
        return 4;
    case STORED_POLLS:
        return WORDS_OF(struct stored_polls);
    case STORED_LIST:
        return head_code(head) < LIST_KINDS ? 1 + upper : 0;
    case STORED_TIME:
        return 3;
    case STORED_SITE:
    case STORED_MODULE:
        return 2;
    }
    return 0;
}

uint32_t open_block_tick_bytes(const uint32_t *words, uint32_t word_count, uint32_t capacity)
{
    const uint8_t *ticks = (const uint8_t *)(words + capacity);
    uint32_t bytes = 0;
    for (uint32_t at = 0, length = 1; at < word_count && length; at += length) {
        length = record_words(words[at]);
        if (head_kind(words[at]) <= STORED_MARK)
            while (bytes < capacity && ticks[bytes++] & 0x80)
                continue;
    }
    return bytes;
}
