#include "schedule/cluster.h"

json_t *describe_mpi(void) { return json_null(); }
void join_cluster(void) {}
void leave_cluster(void) {}
size_t cluster_rank(void) { return 0; }
size_t cluster_size(void) { return 1; }
char *share_text(char *text) { return text; }
int ranks_sharing_cpus(void) { return 1; }

rank_profile *gather_profiles(const rank_profile *own) {
    rank_profile *all = zeroed(1, sizeof *all);
    *all = *own;
    return all;
}

void serve_other_ranks(const options *options) {}
void work_for_coordinator(const mode *mode, const job *job, const options *options) {}
