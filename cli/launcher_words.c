#include "cli/launcher_words.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool word_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool word_is_option(const char *word, const char *name)
{
    return word[0] == '-' && strcmp(word + 1 + (word[1] == '-'), name) == 0;
}

void word_replace(char **word, char *text)
{
    free(*word);
    *word = text;
}

void words_insert(word_list *words, size_t at, const char *word)
{
    ARRAY_PUSH(*words, NULL);
    memmove(&words->items[at + 1], &words->items[at], (words->count - 1 - at) * sizeof(char *));
    words->items[at] = string_copy(word);
}

bool program_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *word)
{
    if (strchr(word, '/'))
        return program_exists(word) ? realpath(word, NULL) : NULL;
    char *found = NULL;
    for (const char *folder = getenv("PATH"); folder && !found;) {
        int length = (int)strcspn(folder, ":");
        char *path = string_format("%.*s%s%s", length, folder, length ? "/" : "", word);
        found = program_exists(path) ? realpath(path, NULL) : NULL;
        free(path);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return found;
}

void words_free(word_list *words)
{
    ARRAY_EACH (word, *words)
        free(*word);
    ARRAY_FREE(*words);
}

void preload_merge(char **word, const char *value)
{
    const char *ours = getenv(PRELOAD);
    if (ours && !strstr(value, ours))
        word_replace(word, string_format("%.*s%s:%s", (int)(value - *word), *word, ours, value));
}

void list_extend(char **word, size_t start, char separator, const word_list *names)
{
    ARRAY_EACH (name, *names) {
        const char *item = *word + start;
        size_t length = strlen(*name);
        while (item && !(word_starts(item, *name) &&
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
