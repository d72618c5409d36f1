/* A list and a hash table of pointers. Both start out as zeros. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void **items;
    size_t count, capacity;
} List;

/* The items must not be NULL. Those that the body adds are visited too. */
#define FOR_EACH(Type, item, list)                                                                                     \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                                       \
        for (Type * item; item##_index < (list).count && (item = (list).items[item##_index]); item##_index++)

void list_add(List *list, void *item);
/* Adds the item unless the list has it. */
void list_include(List *list, void *item);
bool list_has(const List *list, const void *item);
/* Removes the item's last occurrence, and returns whether there was one. */
bool list_remove(List *list, const void *item);
void list_assign(List *list, const List *items);
void list_clear(List *list);

typedef struct TableEntry TableEntry;

typedef struct {
    TableEntry **buckets;
    size_t bucket_count, count;
} Table;

void *table_get(const Table *table, const void *key);
/* A NULL value removes the key. */
void table_set(Table *table, const void *key, void *value);
/* The caller clears the list. */
List table_values(const Table *table);
void table_clear(Table *table);
