/* How cubuild, at the link, and the run time, at the start, come to the same name for a fatbin. */
#pragma once
#include <stdint.h>
#include <string.h>

static inline uint64_t emu_fatbin_digest(const void *fatbin)
{
    struct {
        uint32_t magic;
        uint16_t version, header_size;
        uint64_t size;
    } header;
    memcpy(&header, fatbin, sizeof header);
    uint64_t digest = 0, size = header.header_size + header.size;
    /* Its parts are padded to whole words. */
    for (uint64_t at = 0, word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)fatbin + at, sizeof word);
        digest = (digest ^ word) * 0x9e3779b97f4a7c15;
        digest ^= digest >> 32;
    }
    return digest;
}
