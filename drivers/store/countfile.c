#include "store/countfile.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const RANGE_COLUMNS[] = {"task", "first", "end", NULL};
static const char *const OUTCOME_COLUMNS[] = {
    "range", "iterations", "successes", "miscorrected", "squares_drop", "keys_cleared", NULL};
static const char *const FAILURE_COLUMNS[] = {"task", "trial", NULL};
static const char VERSION_ATTRIBUTE[] = "qcdfr_format";
enum { ROWS_PER_BLOCK = 1 << 14 };

static void start_hdf5(void) {
    /* Locks fail on many cluster file systems, and no file is ever changed in place. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    /* Its exit handler crashes on a file that a full disk kept from closing. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void describe_hdf5(char *text, size_t size) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    snprintf(text, size, "%u.%u.%u", major, minor, release);
}

static hid_t row_type(const char *const *columns) {
    size_t count = 0;
    while (columns[count]) count++;
    const hid_t type = H5Tcreate(H5T_COMPOUND, count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++)
        H5Tinsert(type, columns[i], i * sizeof(uint64_t), H5T_NATIVE_UINT64);
    return type;
}

/* This and read_rows close `type`. */
static bool write_rows(hid_t file, const char *name, hid_t type, const void *rows, hsize_t count) {
    const hid_t space = H5Screate_simple(1, &count, NULL), layout = H5Pcreate(H5P_DATASET_CREATE);
    if (count) {
        H5Pset_chunk(layout, 1, &(hsize_t){MIN(count, ROWS_PER_BLOCK)});
        H5Pset_shuffle(layout);
        if (H5Zfilter_avail(H5Z_FILTER_DEFLATE) > 0) H5Pset_deflate(layout, 1);
        H5Pset_fletcher32(layout);
    }
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    bool written = !count || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0;
    written &= H5Dclose(dataset) >= 0;
    H5Pclose(layout);
    H5Sclose(space);
    H5Tclose(type);
    return written;
}

static bool write_contents(hid_t h5, const countfile *file) {
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const hid_t version =
        H5Acreate2(h5, VERSION_ATTRIBUTE, H5T_STD_I64LE, scalar, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(version, H5T_NATIVE_INT, &(int){FORMAT_VERSION}) >= 0;
    H5Aclose(version);
    H5Sclose(scalar);
    char *about = json_dumps(file->about, JSON_COMPACT);
    written =
        written && about &&
        write_rows(h5, "about", H5Tcopy(H5T_NATIVE_UINT8), about, strlen(about)) &&
        write_rows(h5, "ranges", row_type(RANGE_COLUMNS), file->ranges.at, file->ranges.count) &&
        write_rows(h5, "outcomes", row_type(OUTCOME_COLUMNS), file->outcomes.at,
                   file->outcomes.count) &&
        write_rows(h5, "failures", row_type(FAILURE_COLUMNS), file->failures.at,
                   file->failures.count) &&
        write_rows(h5, "tables", H5Tcopy(H5T_NATIVE_INT32), file->tables.at, file->tables.count);
    free(about);
    return written;
}

/* Returns 0, or an errno. Some file systems cannot sync; that is no reason to stop. */
static int sync_path(const char *path) {
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return errno;
    const int cause = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    return close(descriptor) == 0 ? cause : errno;
}

int write_countfile(const countfile *file, const char *path) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.tmp", path);
    start_hdf5();
    /* From the 1.10 format on, all of a file's structure has checksums. */
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    errno = 0;
    const hid_t h5 = H5Fcreate(temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (h5 >= 0) errno = 0;
    int cause = 0;
    if (h5 < 0 || !write_contents(h5, file) || H5Fclose(h5) < 0)
        cause = errno ? errno : EIO;
    else
        cause = sync_path(temporary);
    if (!cause && rename(temporary, path) != 0) cause = errno;
    H5Pclose(access);
    if (cause) {
        unlink(temporary);
        return cause;
    }
    sync_path(dirname(temporary));
    return 0;
}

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
