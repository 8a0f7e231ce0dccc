#include "store/countfile.h"

#include <stdlib.h>
#include <unistd.h>

#include "store/hdf5_file.h"

static const char *const RANGE_COLUMNS[] = {"task", "first", "end", NULL};
static const char *const OUTCOME_COLUMNS[] = {
    "range", "iterations", "successes", "miscorrected", "squares_drop", "keys_cleared", NULL};
static const char *const FAILURE_COLUMNS[] = {"task", "trial", NULL};
static const char VERSION_ATTRIBUTE[] = "qcdfr_format";

static hid_t row_type(const char *const *columns) {
    size_t count = 0;
    while (columns[count]) count++;
    const hid_t type = H5Tcreate(H5T_COMPOUND, count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++)
        H5Tinsert(type, columns[i], i * sizeof(uint64_t), H5T_NATIVE_UINT64);
    return type;
}

int write_countfile(const countfile *file, const char *path) {
    start_hdf5();
    const dataset datasets[] = {
        {"ranges", row_type(RANGE_COLUMNS), file->ranges.at, file->ranges.count},
        {"outcomes", row_type(OUTCOME_COLUMNS), file->outcomes.at, file->outcomes.count},
        {"failures", row_type(FAILURE_COLUMNS), file->failures.at, file->failures.count},
        {"tables", H5Tcopy(H5T_NATIVE_INT32), file->tables.at, file->tables.count},
        {0}};
    return write_hdf5_file(path, VERSION_ATTRIBUTE, FORMAT_VERSION, file->about, datasets);
}

/* Closes `type`. */
static void *read_rows(hid_t file, const char *name, hid_t type, size_t *count) {
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    const hssize_t rows = H5Sget_simple_extent_npoints(space);
    void *memory = rows < 0 ? NULL : calloc((size_t)rows + 1, H5Tget_size(type));
    if (memory && rows && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory) < 0) {
        free(memory);
        memory = NULL;
    }
    *count = memory ? (size_t)rows : 0;
    H5Sclose(space);
    H5Dclose(dataset);
    H5Tclose(type);
    return memory;
}

static const char *read_contents(hid_t h5, countfile *file) {
    int version = 0;
    const hid_t attribute = H5Aopen(h5, VERSION_ATTRIBUTE, H5P_DEFAULT);
    if (H5Aget_storage_size(attribute) == sizeof(int64_t))
        H5Aread(attribute, H5T_NATIVE_INT, &version);
    H5Aclose(attribute);
    if (version < 1) return "is damaged, or holds no qcdfr counts";
    if (version > FORMAT_VERSION) return "was written by a later version of qcdfr";

    size_t length = 0;
    char *about = read_rows(h5, "about", H5Tcopy(H5T_NATIVE_UINT8), &length);
    file->about = about ? json_loadb(about, length, 0, NULL) : NULL;
    free(about);
    file->ranges.at = read_rows(h5, "ranges", row_type(RANGE_COLUMNS), &file->ranges.count);
    file->outcomes.at = read_rows(h5, "outcomes", row_type(OUTCOME_COLUMNS), &file->outcomes.count);
    file->failures.at = read_rows(h5, "failures", row_type(FAILURE_COLUMNS), &file->failures.count);
    file->tables.at = read_rows(h5, "tables", H5Tcopy(H5T_NATIVE_INT32), &file->tables.count);
    const bool whole =
        file->about && file->ranges.at && file->outcomes.at && file->failures.at && file->tables.at;
    return whole ? NULL : "is damaged";
}

const char *read_countfile(countfile *file, const char *path) {
    start_hdf5();
    *file = (countfile){0};
    const hid_t h5 = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (h5 < 0) return access(path, R_OK) ? "cannot be read" : "is damaged, or is no HDF5 file";
    const char *problem = read_contents(h5, file);
    H5Fclose(h5);
    if (problem) clear_countfile(file);
    return problem;
}

void clear_countfile(countfile *file) {
    json_decref(file->about);
    free(file->ranges.at);
    free(file->outcomes.at);
    free(file->failures.at);
    free(file->tables.at);
    *file = (countfile){0};
}
