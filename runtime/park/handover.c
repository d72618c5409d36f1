#define _GNU_SOURCE
#include "handover.h"

#include "mappings.h"

#include <string.h>

/* How src/compile/nvcc/head.c starts each stand-in. */
#define STAND_IN "CUBUILD_STAND_IN_"
#define MOST_PLACES 4096

/* Nothing here allocates: the tool's heap is what is being searched. */
static char *places[MOST_PLACES];
static size_t place_count;
static bool found_all;

static bool search(Mapping mapping)
{
    for (char *at = mapping.start; (at = memmem(at, mapping.end - at, STAND_IN, strlen(STAND_IN))); at++) {
        if (place_count == MOST_PLACES)
            return false;
        places[place_count++] = at;
    }
    return true;
}

void prepare_handover(char **argv)
{
    while (*argv && !strstr(*argv, STAND_IN))
        argv++;
    found_all = *argv && visit_mappings(search);
}

static bool is_one_of(char **words, const char *place)
{
    while (*words && *words != place)
        words++;
    return *words;
}

/* A place that no longer holds a whole stand-in is a copy that was freed, or part of a longer name. */
bool hand_over(char **words)
{
    for (size_t i = 0; found_all && i < place_count; i++) {
        for (char **pair = words; *pair && !is_one_of(words, places[i]); pair += 2) {
            if (strcmp(places[i], pair[0]) == 0) {
                memcpy(places[i], pair[1], strlen(pair[1]) + 1);
                break;
            }
        }
    }
    return found_all;
}
