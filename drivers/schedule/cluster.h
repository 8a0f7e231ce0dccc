/* The other ranks. cluster_mpi.c and dispatch_mpi.c do this over MPI, cluster_alone.c without. */
#pragma once

#include "schedule/mode.h"

/* What a rank tells rank 0 about itself. */
typedef struct {
    char cpu[96];
    int32_t backend, threads, cpus;
} rank_profile;

/* JSON null without MPI. Needs no join_cluster. */
json_t *describe_mpi(void);

void join_cluster(void);
void leave_cluster(void);
size_t cluster_rank(void);
size_t cluster_size(void);

/* Gives every rank rank 0's text; the others pass NULL. */
char *share_text(char *text);
/* The ranks on this node, this one included, that may use the same CPUs. */
int ranks_sharing_cpus(void);
/* Every rank's profile on rank 0, and NULL on the others. */
rank_profile *gather_profiles(const rank_profile *own);

/* On rank 0: answers the other ranks, and does its periodic duties, until they have all finished.
 */
void serve_other_ranks(const options *options);
/* On the other ranks: does the chunks that rank 0 hands out. */
void work_for_coordinator(const mode *mode, const job *job, const options *options);
