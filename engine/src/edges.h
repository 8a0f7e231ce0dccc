/* The state behind qcdfr/error_counters.h. The errors and the watched positions are its *members*.
 * Each pair of a member and an entry of the same block of the key is an *edge*, from that member to
 * one check. Every check lists the members of its edges. */
#pragma once

#include "kernels/kernels.h"
#include "qcdfr/error_counters.h"

enum { ROW_MEMBERS = 7 };

typedef struct {
    uint16_t members[ROW_MEMBERS];
    uint16_t state; /* twice the number of members, plus 1 if the check is unsatisfied */
} check_row;

/* The members of a check past its row form a linked list. Link 0 stands for none. */
typedef struct {
    uint32_t next;
    uint16_t member;
} spilled_member;

/* Positions of one block, in no order: their indices, and their slots of the key or members. */
typedef struct {
    uint32_t count, *indices;
    uint16_t *numbers;
} position_list;

/* An empty slot mostly gets back its old position, or the last one that was tried. */
enum { BEFORE_EMPTYING, LAST_TRIED, REMEMBERED };
typedef struct {
    bool is_valid;
    uint32_t slot, position, syndrome_weight;
    int16_t *counters;
} remembered_reading;

struct qcdfr_error_counters {
    qcdfr_code code;
    const qcdfr_kernels *kernels;
    uint32_t first_error, syndrome_weight;
    check_row *rows;
    uint8_t *even_masks; /* by check, all bits set if it is satisfied; with room to repeat them */
    uint32_t *first_spilled, free_link, unused_link;
    spilled_member *spilled;
    position_list entries[QCDFR_MAX_BLOCKS], errors[QCDFR_MAX_BLOCKS], watched[QCDFR_MAX_BLOCKS];
    uint32_t *entry_positions, *entry_places; /* by slot of the key or the noise */
    /* By member: the errors, one for all the noise, and then the watched. */
    uint32_t *positions, *places;
    int16_t *counters;
    remembered_reading remembered[REMEMBERED];
    uint32_t first_watched, member_count; /* the last member is in use */
    uint16_t *watcher_at;                 /* by position, its member or 0 */
    uint32_t *checks;                     /* of the edges of one slot */
    check_row *copied_rows;               /* of those checks */
    uint16_t *changing;                   /* the members whose counters these edges change */

    /* Of position_scores.c. */
    uint16_t *summed_slopes;
    uint8_t *gains, *scores, *own_gains;
    uint32_t *own_offsets, scored_count;
};

/* The checks in which the positions of a list meet one index. */
static inline void list_checks(const position_list *list, uint32_t index, uint32_t r,
                               uint32_t *to) {
    const int32_t *restrict indices = (const int32_t *)list->indices;
    int32_t *restrict checks = (int32_t *)to;
    const int32_t wrapped = (int32_t)index - (int32_t)r;
    for (uint32_t i = 0, count = list->count; i < count; i++)
        checks[i] = indices[i] + wrapped + ((indices[i] + wrapped) >> 31 & (int32_t)r);
}
