/* Computes a file's size from its header, in doubles so that a damaged one cannot overflow. */
#include "io/read/classic_size.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

struct header {
    FILE *file;
    double size;
    int count_bytes;
    int offset_bytes;
    bool truncated;
    LIST(double) lengths; /* of the dimensions; 0 for the record dimension */
};

/* Where the variables end. */
struct extent_in_file {
    double fixed_end;
    double first_record_end;
    double record_size;
    double last_record_variable; /* its size, unpadded */
    int record_variables;
};

static double read_number(struct header *header, int bytes)
{
    double number = 0;
    for (int i = 0; i < bytes; i++) {
        const int byte = getc(header->file);
        header->truncated |= byte == EOF;
        number = 256 * number + MAX(byte, 0);
    }
    return header->truncated ? 0 : number;
}

static double read_count(struct header *header)
{
    return read_number(header, header->count_bytes);
}

static double padded(double bytes)
{
    return 4 * ceil(bytes / 4);
}

static void skip(struct header *header, double bytes)
{
    header->truncated |=
        bytes > header->size || fseeko(header->file, (off_t)padded(bytes), SEEK_CUR) != 0;
}

/* A count of items that follow, each of which takes at least a byte. */
static int64_t read_item_count(struct header *header)
{
    const double count = read_count(header);
    header->truncated |= count > header->size;
    return header->truncated ? 0 : (int64_t)count;
}

static int64_t read_list_length(struct header *header)
{
    read_number(header, 4);
    return read_item_count(header);
}

static double read_type_size(struct header *header)
{
    static const double SIZES[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const size_t type = (size_t)read_number(header, 4);
    return type < COUNT_OF(SIZES) ? SIZES[type] : 0;
}

static void skip_attributes(struct header *header)
{
    for (int64_t left = read_list_length(header); left > 0 && !header->truncated; left--) {
        skip(header, read_count(header));
        const double size = read_type_size(header);
        skip(header, size * read_count(header));
    }
}

static void read_variable(struct header *header, struct extent_in_file *extent)
{
    skip(header, read_count(header));
    double bytes = 1;
    bool has_records = false;
    for (int64_t left = read_item_count(header); left > 0 && !header->truncated; left--) {
        const double id = read_count(header);
        const double length =
            id < (double)header->lengths.count ? header->lengths.items[(size_t)id] : 1;
        has_records |= length == 0;
        bytes *= MAX(length, 1);
    }
    skip_attributes(header);
    bytes *= read_type_size(header);
    read_count(header);

    const double end = read_number(header, header->offset_bytes) + bytes;
    if (has_records) {
        extent->first_record_end = MAX(extent->first_record_end, end);
        extent->record_size += padded(bytes);
        extent->last_record_variable = bytes;
        extent->record_variables++;
    } else {
        extent->fixed_end = MAX(extent->fixed_end, end);
    }
}

static ekman_status read_implied_size(struct arena *scratch, struct header *header, double *implied)
{
    const double records = read_count(header);
    for (int64_t left = read_list_length(header); left > 0 && !header->truncated; left--) {
        skip(header, read_count(header));
        TRY(LIST_ADD(scratch, header->lengths, read_count(header)));
    }
    skip_attributes(header);

    struct extent_in_file extent = {0};
    for (int64_t left = read_list_length(header); left > 0 && !header->truncated; left--) {
        read_variable(header, &extent);
    }

    /* The records of a lone variable are not padded. A file that is being streamed has no count. */
    const double step =
        extent.record_variables == 1 ? extent.last_record_variable : extent.record_size;
    const bool counted = records > 0 && records < ldexp(1, 8 * header->count_bytes) - 1;
    *implied = MAX(extent.fixed_end, counted ? extent.first_record_end + (records - 1) * step : 0);
    return EKMAN_OK;
}

ekman_status classic_check_size(struct arena *scratch, const char *path, int64_t size)
{
    struct fault *fault = arena_fault(scratch);
    struct header header = {.file = fopen(path, "rb"), .size = (double)size};
    if (header.file == NULL) {
        return FAIL(fault, EKMAN_ERROR_FILE, "%s", strerror(errno));
    }

    char magic[4];
    double implied = 0;
    ekman_status status = EKMAN_OK;
    if (fread(magic, sizeof magic, 1, header.file) == 1 && memcmp(magic, "CDF", 3) == 0 &&
        magic[3] <= 5) {
        header.count_bytes = magic[3] == 5 ? 8 : 4;
        header.offset_bytes = magic[3] == 1 ? 4 : 8;
        status = read_implied_size(scratch, &header, &implied);
    }
    (void)fclose(header.file);
    TRY(status);

    if (header.truncated) {
        return FAIL(fault, EKMAN_ERROR_FILE, "the file is truncated or damaged within its header");
    }
    if (implied > header.size) {
        return FAIL(fault, EKMAN_ERROR_FILE,
                    "the file is truncated: it has %.0f bytes, and its header describes %.0f",
                    header.size, implied);
    }
    return EKMAN_OK;
}
