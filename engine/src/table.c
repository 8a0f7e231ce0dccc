#include "qcdfr/table.h"

/* A node is: input, n, n rising starts, n outcomes. A negative outcome is minus the offset of
 * another node. */
enum { NODE_HEADER = 2 };

static bool check_node(qcdfr_table *table, size_t length, size_t offset, int depth) {
    if (depth > INPUT_COUNT || offset + NODE_HEADER > length) return false;
    const int32_t *node = table->nodes + offset, *starts = node + NODE_HEADER;
    const int32_t input = node[0], steps = node[1];
    if (input < 0 || input >= INPUT_COUNT || steps < 1 ||
        offset + NODE_HEADER + 2 * (size_t)steps > length || starts[0] != 0)
        return false;
    table->reads[input] |= steps > 1;
    for (int32_t i = 0; i < steps; i++) {
        const int64_t outcome = starts[steps + i];
        if (i > 0 && starts[i] <= starts[i - 1]) return false;
        if (outcome < 0 && !check_node(table, length, (size_t)-outcome, depth + 1)) return false;
    }
    if (input == INPUT_ITERATION && (uint32_t)starts[steps - 1] > table->steady_from)
        table->steady_from = (uint32_t)starts[steps - 1];
    return true;
}

qcdfr_table qcdfr_table_setting(qcdfr_arena *arena, const qcdfr_spec *spec, const char *name) {
    const qcdfr_setting *setting = qcdfr_find_setting(spec, name);
    qcdfr_table table = {.nodes = setting ? setting->values : NULL};
    if (!setting || !check_node(&table, setting->count, 0, 1))
        qcdfr_refuse(arena, setting ? "malformed table" : "missing", name);
    return table;
}

static int32_t outcome_at(const int32_t *node, uint32_t value) {
    const int32_t *start = node + NODE_HEADER;
    for (int32_t left = node[1]; left > 1; left -= left / 2)
        start += start[left / 2] <= (int32_t)value ? left / 2 : 0;
    return start[node[1]];
}

static uint32_t descend(const qcdfr_table *table, int32_t outcome, const table_inputs *inputs) {
    while (outcome < 0) {
        const int32_t *node = table->nodes - outcome;
        outcome = outcome_at(node, inputs->of[node[0]]);
    }
    return (uint32_t)outcome;
}

uint32_t qcdfr_look_up(const qcdfr_table *table, const table_inputs *inputs) {
    return descend(table, outcome_at(table->nodes, inputs->of[table->nodes[0]]), inputs);
}

void qcdfr_look_up_row(const qcdfr_table *table, table_inputs inputs, table_input varied,
                       uint32_t last, uint16_t *row) {
    const int32_t *node = table->nodes;
    int32_t outcome = 0;
    while (node[0] != (int32_t)varied && (outcome = outcome_at(node, inputs.of[node[0]])) < 0)
        node = table->nodes - outcome;
    const int32_t steps = node[1], *starts = node + NODE_HEADER;
    for (int32_t value = 0, step = 0; value <= (int32_t)last; value++) {
        if (node[0] == (int32_t)varied) {
            step += step + 1 < steps && starts[step + 1] == value;
            outcome = starts[steps + step];
        }
        inputs.of[varied] = (uint32_t)value;
        const uint32_t found = descend(table, outcome, &inputs);
        row[value] = found < UINT16_MAX ? (uint16_t)found : UINT16_MAX;
    }
}

static void widen_range(const qcdfr_table *table, const int32_t *node, const table_inputs *least,
                        const table_inputs *most, threshold_range *range) {
    const int32_t steps = node[1], *starts = node + NODE_HEADER;
    for (int32_t i = 0; i < steps && (uint32_t)starts[i] <= most->of[node[0]]; i++) {
        const int32_t outcome = starts[steps + i];
        if (i + 1 < steps && (uint32_t)starts[i + 1] <= least->of[node[0]]) continue;
        if (outcome < 0) {
            widen_range(table, table->nodes - outcome, least, most, range);
            continue;
        }
        if ((uint32_t)outcome < range->lowest) range->lowest = (uint32_t)outcome;
        if ((uint32_t)outcome > range->highest) range->highest = (uint32_t)outcome;
    }
}

threshold_range qcdfr_look_up_range(const qcdfr_table *table, const table_inputs *least,
                                    const table_inputs *most) {
    threshold_range range = {UINT32_MAX, 0};
    widen_range(table, table->nodes, least, most, &range);
    return range;
}
