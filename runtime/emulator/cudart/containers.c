#include "cudart/containers.h"

#include "cudart/api.h"

#include <stdlib.h>
#include <string.h>

void list_add(List *list, void *item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 2;
        list->items = reallocate(list->items, list->capacity * sizeof *list->items);
    }
    list->items[list->count++] = item;
}

void list_include(List *list, void *item)
{
    if (!list_has(list, item))
        list_add(list, item);
}

bool list_has(const List *list, const void *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

bool list_remove(List *list, const void *item)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i] == item) {
            memmove(&list->items[i], &list->items[i + 1], (--list->count - i) * sizeof *list->items);
            return true;
        }
    return false;
}

void list_assign(List *list, const List *items)
{
    list->count = 0;
    for (size_t i = 0; i < items->count; i++)
        list_add(list, items->items[i]);
}

void list_clear(List *list)
{
    free(list->items);
    *list = (List){0};
}

struct TableEntry {
    const void *key;
    void *value;
    TableEntry *next;
};

/* The link that leads to the key's entry, or the end of its chain. */
static TableEntry **find(const Table *table, const void *key)
{
    TableEntry **link = &table->buckets[((uintptr_t)key * 0x9e3779b97f4a7c15 >> 32) & (table->bucket_count - 1)];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void grow(Table *table)
{
    Table old = *table;
    table->bucket_count = old.bucket_count ? 2 * old.bucket_count : 8;
    table->buckets = allocate(table->bucket_count * sizeof *table->buckets);
    for (size_t i = 0; i < old.bucket_count; i++)
        for (TableEntry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            *find(table, entry->key) = entry;
        }
    free(old.buckets);
}

void *table_get(const Table *table, const void *key)
{
    const TableEntry *entry = table->count ? *find(table, key) : NULL;
    return entry ? entry->value : NULL;
}

void table_set(Table *table, const void *key, void *value)
{
    if (table->count == table->bucket_count)
        grow(table);
    TableEntry **link = find(table, key), *entry = *link;
    if (entry && value) {
        entry->value = value;
    } else if (entry) {
        *link = entry->next;
        free(entry);
        table->count--;
    } else if (value) {
        *link = NEW(TableEntry);
        **link = (TableEntry){key, value, NULL};
        table->count++;
    }
}

List table_values(const Table *table)
{
    List values = {0};
    for (size_t i = 0; i < table->bucket_count; i++)
        for (const TableEntry *entry = table->buckets[i]; entry; entry = entry->next)
            list_add(&values, entry->value);
    return values;
}

void table_clear(Table *table)
{
    for (size_t i = 0; i < table->bucket_count; i++)
        for (TableEntry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    free(table->buckets);
    *table = (Table){0};
}
