/* Reads runs of cells as hyperslabs. Each is fetched in pieces, as it is stored, and every row of a
 * piece is decoded straight to its place. */
#include "io/read/reader.h"

#include <netcdf.h>
#include <netcdf_filter.h>
#include <omp.h>
#include <string.h>

#include "base/sort.h"

enum {
    PIECE_BYTES = 1 << 20, /* so that a piece is still in cache when it is decoded */
    ROW_BLOCK = 2048,
};

bool horizontal_includes(const struct horizontal *horizontal, const struct dimension *dimension)
{
    bool includes = false;
    for (int k = 0; k < horizontal->rank; k++) {
        includes |= horizontal->dimensions[k] == dimension;
    }
    return includes;
}

struct grid_shape horizontal_shape(const struct horizontal *horizontal)
{
    struct grid_shape shape = {.rank = horizontal->rank};
    for (int k = 0; k < shape.rank; k++) {
        shape.lengths[k] = horizontal->dimensions[k]->length;
    }
    return shape;
}

int horizontal_count_in(const struct horizontal *horizontal, const struct variable *variable)
{
    int count = 0;
    for (int k = 0; k < variable->rank; k++) {
        count += horizontal_includes(horizontal, variable->dimensions[k]);
    }
    return count;
}

/* HDF5's cache only adds a copy where each chunk is read once, and stays allocated for as long as
 * the file is open. */
static void drop_cache(void *subject)
{
    const struct variable *variable = subject;
    (void)nc_set_var_chunk_cache(variable->group->id, variable->id, 1, 1, 1);
}

static ekman_status inspect_storage(struct reader *reader, size_t *extents, bool *filtered)
{
    const struct variable *variable = reader->variable;
    const struct dataset *dataset = variable->dataset;
    int storage = NC_CONTIGUOUS;
    size_t filter_count = 0;
    if (dataset->is_hdf5) {
        TRY(dataset_check(dataset,
                          nc_inq_var_chunking(variable->group->id, variable->id, &storage, extents),
                          variable->path));
    }
    if (storage != NC_CHUNKED) {
        return direct_read_open(variable, reader->memory, &reader->direct);
    }
    TRY(dataset_check(dataset,
                      nc_inq_var_filter_ids(variable->group->id, variable->id, &filter_count, NULL),
                      variable->path));
    *filtered = filter_count > 0;

    if (*filtered) {
        TRY(arena_defer(reader->memory, drop_cache, (void *)variable));
        return variable_is_renamed(variable)
                   ? EKMAN_OK
                   : chunks_open(dataset->runtime, reader->memory, dataset->real_path,
                                 variable->path, &reader->chunks);
    }
    drop_cache((void *)variable);
    return direct_read_open(variable, reader->memory, &reader->direct);
}

ekman_status reader_open(const struct variable *variable, const struct horizontal *horizontal,
                         enum decode_purpose purpose, struct arena *owner, struct reader *reader)
{
    *reader = (struct reader){.variable = variable, .horizontal = *horizontal};
    TRY(decode_prepare(variable, purpose, &reader->decoding));
    TRY(arena_create(owner, &reader->memory));
    reader->thread_count = variable->dataset->runtime->threads;
    TRY(ALLOCATE_ZEROED(reader->memory, reader->buffers, reader->thread_count));
    size_t *extents = reader->piece_extents;
    bool filtered = false;
    if (variable->gathering != NULL) {
        TRY(gathering_open(variable, reader->memory, &reader->gathered));
    } else {
        TRY(inspect_storage(reader, extents, &filtered));
    }

    /* Levels are read together if they are in one compressed chunk, or vary faster than cells. */
    bool within_cell = false;
    for (int k = 0; k < variable->rank; k++) {
        const size_t length = (size_t)variable->dimensions[k]->length;
        extents[k] = filtered ? extents[k] : 1;
        if (horizontal_includes(horizontal, variable->dimensions[k])) {
            within_cell = true;
        } else {
            const size_t together = filtered ? MIN(extents[k], length) : within_cell ? length : 1;
            reader->level_extents[reader->levels.rank] = MAX(together, 1);
            reader->levels.count[reader->levels.rank++] = length;
        }
    }
    return EKMAN_OK;
}

/* A hyperslab of the variable, and where in the field each of its values goes. */
struct request {
    struct hyperslab slab;
    size_t strides[DATASET_MAX_DIMENSIONS];
    char *first;
    ekman_type type;
};

typedef LIST(struct request) request_list;

static void decode_row(const struct reader *reader, const struct request *request,
                       const void *stored, bool is_chunk, size_t from, size_t to, size_t count,
                       size_t stride)
{
    char *values = request->first + to * strided_value_size(request->type);
    if (!is_chunk) {
        decode_values(&reader->decoding, (const char *)stored + from * reader->decoding.size, count,
                      values, request->type, stride);
        return;
    }
    for (size_t done = 0; done < count; done += ROW_BLOCK) {
        double extracted[ROW_BLOCK];
        const size_t length = MIN(ROW_BLOCK, count - done);
        chunks_extract(reader->chunks, stored, from + done, length, extracted);
        decode_values(&reader->decoding, extracted, length,
                      values + done * stride * strided_value_size(request->type), request->type,
                      stride);
    }
}

/* Decodes a piece that lies in `stored`: either alone, or within its whole chunk. */
static void decode_piece(const struct reader *reader, const struct request *request,
                         const struct hyperslab *piece, const void *stored, bool is_chunk)
{
    const size_t *extents = is_chunk ? reader->chunks->extents : piece->count;

    /* Dimensions that continue one another on both sides make one long row. */
    int inner = piece->rank - 1;
    const size_t stride = request->strides[inner];
    size_t length = piece->count[inner];
    while (inner > 0 && piece->count[inner] == extents[inner] &&
           (request->strides[inner - 1] == length * stride || extents[inner - 1] == 1)) {
        length *= piece->count[--inner];
    }

    for (size_t row = 0; row < hyperslab_size(piece) / length; row++) {
        size_t from = 0;
        size_t to = 0;
        size_t stored_stride = 1;
        size_t rest = row;
        for (int k = piece->rank - 1; k >= 0; k--) {
            const size_t step = k < inner ? rest % piece->count[k] : 0;
            rest /= k < inner ? piece->count[k] : 1;
            from += (step + (is_chunk ? piece->start[k] % extents[k] : 0)) * stored_stride;
            to += (step + piece->start[k] - request->slab.start[k]) * request->strides[k];
            stored_stride *= extents[k];
        }
        decode_row(reader, request, stored, is_chunk, from, to, length, stride);
    }
}

static ekman_status fetch(const struct reader *reader, const struct hyperslab *piece, void *stored)
{
    const struct variable *variable = reader->variable;
    if (reader->direct != NULL && direct_read_piece(reader->direct, piece, stored)) {
        return EKMAN_OK;
    }
    int result;
#pragma omp critical(hdf5)
    {
        chunks_silence_thread();
        result = nc_get_vara(variable->group->id, variable->id, piece->start, piece->count, stored);
    }
    return dataset_check(variable->dataset, result, variable->path);
}

/* Returns a piece's place in the field if it can be fetched there and decoded, or else null. */
static void *destination_of(const struct reader *reader, const struct request *request,
                            const struct hyperslab *piece)
{
    size_t inner = 1;
    size_t offset = 0;
    for (int k = piece->rank - 1; k >= 0; k--) {
        if (piece->count[k] > 1 && request->strides[k] != inner) {
            return NULL;
        }
        inner *= piece->count[k];
        offset += (piece->start[k] - request->slab.start[k]) * request->strides[k];
    }
    const size_t size = strided_value_size(request->type);
    return reader->decoding.size == size ? request->first + offset * size : NULL;
}

static ekman_status read_piece(const struct reader *reader, const struct request *request,
                               const struct hyperslab *piece)
{
    void *stored = destination_of(reader, request, piece);
    if (stored == NULL) {
        byte_list *buffer = &reader->buffers[omp_get_thread_num()];
        TRY(LIST_RESERVE(reader->memory, *buffer, hyperslab_size(piece) * reader->decoding.size));
        stored = buffer->items;
    }
    TRY(fetch(reader, piece, stored));
    decode_piece(reader, request, piece, stored, false);
    return EKMAN_OK;
}

/* One tile of a request. The first member is the key by which pieces are sorted. */
struct piece {
    uint64_t chunk; /* the number of the chunk in which it begins */
    const struct request *request;
    size_t tile;
};

typedef LIST(struct piece) piece_list;

/* A piece lies within one chunk if the reader inflates it, and otherwise has up to PIECE_BYTES. */
static void choose_extents(const struct reader *reader, const struct request *request,
                           bool inflates, size_t *extents)
{
    memcpy(extents, reader->piece_extents, sizeof reader->piece_extents);
    if (!inflates) {
        hyperslab_grow_tile(&request->slab, PIECE_BYTES / reader->decoding.size, extents);
    }
}

static struct hyperslab slab_of(const struct reader *reader, struct piece piece, bool inflates)
{
    size_t extents[DATASET_MAX_DIMENSIONS];
    choose_extents(reader, piece.request, inflates, extents);
    return hyperslab_tile(&piece.request->slab, extents, piece.tile);
}

/* Lists the pieces in the order of the chunks, so that those of one chunk are together. Only a
 * variable with fewer than 2^63 chunks can have been written, so their numbers do not overflow. */
static ekman_status list_pieces(const struct reader *reader, const request_list *requests,
                                bool inflates, struct arena *scratch, piece_list *pieces)
{
    for (size_t i = 0; i < requests->count; i++) {
        const struct request *request = &requests->items[i];
        size_t extents[DATASET_MAX_DIMENSIONS];
        choose_extents(reader, request, inflates, extents);
        const size_t tile_count = hyperslab_tile_count(&request->slab, extents);
        for (size_t tile = 0; tile < tile_count; tile++) {
            const struct hyperslab slab = hyperslab_tile(&request->slab, extents, tile);
            uint64_t chunk = 0;
            for (int k = 0; k < slab.rank; k++) {
                const size_t length = (size_t)reader->variable->dimensions[k]->length;
                chunk = chunk * (length / reader->piece_extents[k] + 1) +
                        slab.start[k] / reader->piece_extents[k];
            }
            TRY(LIST_ADD(scratch, *pieces, (struct piece){chunk, request, tile}));
        }
    }
    return requests->count > 1 ? SORT(scratch, pieces->items, pieces->count) : EKMAN_OK;
}

/* Reads piece number `first` and the following ones of the same chunk, which is inflated once. */
static ekman_status read_chunk(const struct reader *reader, const piece_list *pieces, size_t first,
                               bool inflates)
{
    const unsigned char *inflated = NULL;
    for (size_t i = first;
         i < pieces->count && pieces->items[i].chunk == pieces->items[first].chunk; i++) {
        const struct hyperslab slab = slab_of(reader, pieces->items[i], inflates);
        if (inflates && i == first) {
            inflated = chunks_inflate(reader->chunks, &slab);
        }
        if (inflated != NULL) {
            decode_piece(reader, pieces->items[i].request, &slab, inflated, true);
        } else {
            TRY(read_piece(reader, pieces->items[i].request, &slab));
        }
    }
    return EKMAN_OK;
}

/* While one thread fetches a piece, the others decode theirs. */
static ekman_status read_requests(const struct reader *reader, const request_list *requests,
                                  struct arena *scratch)
{
    ekman_runtime *runtime = reader->variable->dataset->runtime;
    bool inflates = reader->chunks != NULL;
    int64_t size = 0;
    for (size_t i = 0; i < requests->count; i++) {
        inflates = inflates && chunks_cover(reader->chunks, &requests->items[i].slab);
        size += (int64_t)hyperslab_size(&requests->items[i].slab);
    }
    piece_list pieces = {0};
    TRY(list_pieces(reader, requests, inflates, scratch, &pieces));
    const int threads =
        MIN(runtime_threads_for(runtime, size * (inflates ? 4 : 1)), reader->thread_count);

#pragma omp parallel for schedule(dynamic) num_threads((int)CLAMP(pieces.count, 1, (size_t)threads))
    for (size_t i = 0; i < pieces.count; i++) {
        if (i == 0 || pieces.items[i].chunk != pieces.items[i - 1].chunk) {
            (void)read_chunk(reader, &pieces, i, inflates); /* the fault keeps a failure */
        }
    }
    return runtime->fault.status;
}

static ekman_status read_gathered(const struct reader *reader, const request_list *requests)
{
    for (size_t i = 0; i < requests->count; i++) {
        const struct request *request = &requests->items[i];
        TRY(gathering_read(reader->gathered, &reader->decoding, &request->slab, request->strides,
                           request->first, request->type));
    }
    return EKMAN_OK;
}

/* Sets the horizontal part of a request to the largest hyperslab of cells that begins at `first`
 * and has at most `count`, and returns how many it has. */
static int64_t take_cells(const struct reader *reader, int64_t first, int64_t count,
                          size_t cell_stride, struct request *request)
{
    int64_t taken = 1;
    int64_t inner = 1;
    bool whole = true;
    for (int h = reader->horizontal.rank - 1; h >= 0; h--) {
        const struct dimension *dimension = reader->horizontal.dimensions[h];
        const int k = variable_position(reader->variable, dimension);
        const int64_t start = first / inner % dimension->length;
        const int64_t length = whole ? CLAMP(count / inner, 1, dimension->length - start) : 1;
        request->slab.start[k] = (size_t)start;
        request->slab.count[k] = (size_t)length;
        request->strides[k] = (size_t)inner * cell_stride;
        whole = whole && length == dimension->length;
        taken *= length;
        inner *= dimension->length;
    }
    return taken;
}

/* Extends the last request by `next` if that is the same part of the row after its last. */
static bool join_row(const struct reader *reader, request_list *requests,
                     const struct request *next)
{
    const struct horizontal *horizontal = &reader->horizontal;
    if (requests->count == 0 || horizontal->rank != 2) {
        return false;
    }
    struct request *last = &requests->items[requests->count - 1];
    const int y = variable_position(reader->variable, horizontal->dimensions[0]);
    const int x = variable_position(reader->variable, horizontal->dimensions[1]);
    if (next->slab.start[x] != last->slab.start[x] || next->slab.count[x] != last->slab.count[x] ||
        next->slab.start[y] != last->slab.start[y] + last->slab.count[y]) {
        return false;
    }
    last->slab.count[y] += next->slab.count[y];
    last->strides[y] = last->slab.count[x] * last->strides[x];
    return true;
}

static struct request request_levels(const struct reader *reader, const struct hyperslab *levels,
                                     const struct strided_array *field)
{
    const struct variable *variable = reader->variable;
    struct request request = {.slab.rank = variable->rank, .type = field->type};
    size_t level_stride = field->level_stride;
    for (int k = variable->rank - 1, level = levels->rank - 1; k >= 0; k--) {
        if (!horizontal_includes(&reader->horizontal, variable->dimensions[k])) {
            request.slab.start[k] = levels->start[level];
            request.slab.count[k] = levels->count[level];
            request.strides[k] = level_stride;
            level_stride *= levels->count[level--];
        }
    }
    return request;
}

ekman_status reader_read_runs(const struct reader *reader, const struct hyperslab *levels,
                              const run_list *cells, const struct strided_array *field)
{
    struct arena *scratch;
    TRY(arena_create(reader->memory, &scratch));

    struct request request = request_levels(reader, levels, field);
    request_list requests = {0};
    int64_t position = 0;
    for (size_t i = 0; i < cells->count && hyperslab_size(levels) > 0; i++) {
        const struct run run = cells->items[i];
        for (int64_t done = 0; done < run.count;) {
            request.first = (char *)field->values + strided_offset(field, position + done, 0) *
                                                        strided_value_size(field->type);
            done += take_cells(reader, run.first + done, run.count - done, field->cell_stride,
                               &request);
            if (!join_row(reader, &requests, &request)) {
                TRY(LIST_ADD(scratch, requests, request));
            }
        }
        position += run.count;
    }
    if (reader->gathered != NULL) {
        TRY(read_gathered(reader, &requests));
    } else {
        TRY(read_requests(reader, &requests, scratch));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status reader_read(const struct reader *reader, const struct hyperslab *levels,
                         struct run cells, const struct strided_array *field)
{
    return reader_read_runs(reader, levels, &(run_list){.items = &cells, .count = 1}, field);
}

ekman_status reader_read_grid(const struct reader *reader, const struct hyperslab *levels,
                              const ekman_grid *grid, const struct strided_array *field)
{
    return reader_read_runs(reader, levels, &grid->distribution->order, field);
}

ekman_status reader_read_cells(const struct variable *variable, const struct horizontal *horizontal,
                               struct run cells, double *values)
{
    struct reader reader;
    TRY(reader_open(variable, horizontal, DECODE_COORDINATES, variable->dataset->runtime->scratch,
                    &reader));
    const struct strided_array field =
        strided_array_of(values, EKMAN_DOUBLE, (int)hyperslab_size(&reader.levels),
                         EKMAN_LEVELS_FASTEST, cells.count);
    TRY(reader_read(&reader, &reader.levels, cells, &field));
    arena_destroy(reader.memory);
    return EKMAN_OK;
}

ekman_status reader_read_range(const struct variable *variable, struct run range, double *values)
{
    return reader_read_cells(variable, &(struct horizontal){1, {variable->dimensions[0]}}, range,
                             values);
}

ekman_status reader_read_all(const struct variable *variable, struct arena *arena,
                             const double **values)
{
    double size = 1;
    for (int k = 0; k < variable->rank; k++) {
        size *= (double)variable->dimensions[k]->length;
    }
    if (variable->rank == 0 || size > 2.0 * LONLAT_AXIS_MAX_CELLS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "%s: %s has %.0f values, and cannot be an axis", variable->dataset->path,
                    variable->path, size);
    }

    double *read;
    TRY(ALLOCATE(arena, read, size));
    *values = read;
    const int32_t length = size > 0 ? (int32_t)variable->dimensions[0]->length : 0;
    return reader_read_range(variable, (struct run){0, length, 0}, read);
}

ekman_status reader_read_scalar(const struct variable *variable, double *value)
{
    struct decoding decoding;
    double stored; /* no numeric type is wider */
    TRY(decode_prepare(variable, DECODE_COORDINATES, &decoding));
    TRY(dataset_check(variable->dataset, nc_get_var(variable->group->id, variable->id, &stored),
                      variable->path));
    decode_values(&decoding, &stored, 1, value, EKMAN_DOUBLE, 1);
    return EKMAN_OK;
}
