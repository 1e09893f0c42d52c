/* The C interface of every native backend.
 *
 * The build gives this file to cffi as it stands, so it holds no preprocessor lines: C++
 * includes it through common/interface.hpp.
 *
 * Memory:  elements live in blocks from pfe_allocate, in a form that only the library knows. Every
 *          other pointer is to host memory. The caller owns all of it.
 * Shapes:  the caller has checked kinds and shapes, and has broadcast with zero strides. A "row" is
 *          a run along the last axis. An output never overlaps an input.
 * Threads: calls may run at the same time, and on the CPU also after a fork. On a GPU a short call
 *          may return before it has ended, but no later call can tell.
 * Timing:  no branch or address depends on a scalar, or on an element made from one, except in
 *          the functions marked "public", whose time may depend on the elements.
 */

typedef enum {
    PFE_OK,
    PFE_NO_MEMORY,
    PFE_CANCELLED,
    PFE_BAD_ENCODING,
    PFE_OFF_CURVE,
    PFE_OFF_SUBGROUP,
    PFE_DEVICE_ERROR
} pfe_status;

typedef enum { PFE_BLS12_381, PFE_BN254 } pfe_curve;
typedef enum { PFE_SCALAR, PFE_G1, PFE_G2, PFE_GT, PFE_INTEGER } pfe_kind;
typedef enum { PFE_FOR_PAIRING, PFE_FOR_MULTIPLES } pfe_purpose;
/* The form of scalars from pfe_from_integers. With a point's table, they take a quarter of the
 * digits. */
enum { PFE_FITS_INT64 = 1 };

typedef struct {
    pfe_curve curve;
    int threads;
    int cancelled;     /* another thread may set this to end the call early */
    size_t position;   /* of the first element that pfe_decode refused */
    size_t steps;      /* pfe_log_search adds the giant steps that it took */
    char message[256]; /* says what a PFE_DEVICE_ERROR was */
} pfe_call;

/* Element (i, j, k, l) is number offset + i·stride[0] + ... + l·stride[3] of data, and of tables.
 * The elements of a PFE_INTEGER array are int64_t, in host memory. */
typedef struct {
    pfe_kind kind;
    void *data;
    ptrdiff_t offset;
    size_t shape[4];
    ptrdiff_t stride[4];
    int form; /* from pfe_choose_form; 0 for an array without tables; or PFE_FITS_INT64 */
    void *tables;
} pfe_array;

/* Whether the library can run here. */
pfe_status pfe_open(pfe_call *call);
/* Whether a limit on the address space leaves room to start a thread safely. */
int pfe_room_for_thread(void);
/* The name of the vector code that runs for this curve, or NULL if there is none. */
const char *pfe_lanes(pfe_curve curve);

/* Memory */
size_t pfe_element_size(pfe_curve curve, pfe_kind kind);
void *pfe_allocate(size_t bytes, int secret); /* NULL if there is no room */
void pfe_release(void *block);                /* wipes a secret block first */
pfe_status pfe_copy(pfe_call *call, const pfe_array *out, const pfe_array *a);

/* Conversions. The host side is dense, in row order. */
pfe_status pfe_from_integers(pfe_call *call, const pfe_array *out, const int64_t *values);
/* Each scalar is 48 little-endian bytes, reduced. */
pfe_status pfe_from_random(pfe_call *call, const pfe_array *out, const uint8_t *bytes);
/* Public, but for scalars. Decoding accepts only canonical encodings of members of the group,
 * but for a chance below 2^-134 in a long array of points. */
pfe_status pfe_encode(pfe_call *call, uint8_t *out, const pfe_array *a);
pfe_status pfe_decode(pfe_call *call, const pfe_array *out, const uint8_t *bytes);
pfe_status pfe_is_identity(pfe_call *call, uint8_t *out, const pfe_array *a);

/* Element by element, in G1, G2, GT or the scalars, all written additively. */
pfe_status pfe_generator(pfe_call *call, const pfe_array *out);
pfe_status pfe_add(pfe_call *call, const pfe_array *out, const pfe_array *a, const pfe_array *b);
pfe_status pfe_negate(pfe_call *call, const pfe_array *out, const pfe_array *a);
/* out = s·a. The points of a are public. */
pfe_status pfe_multiply(pfe_call *call, const pfe_array *out, const pfe_array *a,
                        const pfe_array *s);
/* The inverse of each scalar, and zero for zero. */
pfe_status pfe_invert(pfe_call *call, const pfe_array *out, const pfe_array *s);

/* Row by row: out has a last axis of length 1. */
pfe_status pfe_dot(pfe_call *call, const pfe_array *out, const pfe_array *s, const pfe_array *t);
/* out = Σ s·a in G1 or G2, only for a curve that has lanes. The points of a are public. `start` is
 * one point of that group, drawn at random after all else: see batch/dot.cpp and short_dot.cpp. */
pfe_status pfe_sum_multiples(pfe_call *call, const pfe_array *out, const pfe_array *s,
                             const pfe_array *a, const pfe_array *start);
/* out = Σ weight·a, for public integers. Public, unless a holds scalars. */
pfe_status pfe_combine(pfe_call *call, const pfe_array *out, const pfe_array *a,
                       const pfe_array *weights);
/* Public. out = Σ e(p, q) over a row of each of the terms. */
pfe_status pfe_pair(pfe_call *call, const pfe_array *out, const pfe_array *p, const pfe_array *q,
                    size_t terms);

/* out = v·L·U, where the last two axes of lu hold U, and L below the diagonal. Given the inverses
 * of U's diagonal, out = v·((L·U)⁻¹)ᵀ instead. Row r of v goes with matrix r of lu. */
pfe_status pfe_basis_product(pfe_call *call, const pfe_array *out, const pfe_array *v,
                             const pfe_array *lu, const pfe_array *inverse_diagonal);

/* The best form for points that will each be used `uses` times, in at most `budget` bytes. */
int pfe_choose_form(pfe_curve curve, pfe_kind kind, pfe_purpose purpose, size_t points, size_t uses,
                    size_t budget);
size_t pfe_table_size(pfe_curve curve, pfe_kind kind, int form); /* bytes a point */
/* Public. Fills a->tables. */
pfe_status pfe_prepare(pfe_call *call, const pfe_array *a);

/* Public, and optional: only blst has it. Hashes to G1 or to G2, whichever `out` is in. Message i
 * is the bytes from starts[i] to starts[i + 1]. */
pfe_status pfe_hash(pfe_call *call, const pfe_array *out, const uint8_t *messages,
                    const size_t *starts, const uint8_t *domain, size_t domain_size);

/* Public, for G1, and only in blst. A point's hint is its y, big-endian, which spares decoding a
 * square root. Decoding accepts and refuses the same bytes whatever the hints are. */
pfe_status pfe_hints(pfe_call *call, uint8_t *out, const pfe_array *a);
pfe_status pfe_decode_with_hints(pfe_call *call, const pfe_array *out, const uint8_t *bytes,
                                 const uint8_t *hints);

/* Discrete logs in GT, all public. A table covers the logs from -size to size, and size <= 2^24.
 * With a table there are also logs in G1: in blst, and for any curve that has lanes. */
typedef struct {
    void *slots; /* pfe_log_table_size(size) bytes */
    size_t size;
} pfe_log_table;

size_t pfe_log_table_size(size_t size);
/* `smaller` is NULL, or a table of the same base whose entries need not be computed again. */
pfe_status pfe_log_build(pfe_call *call, const pfe_log_table *table, const pfe_array *base,
                         const pfe_log_table *smaller);
/* For each value i that is not yet found[i], looks in [low, high], which holds zero, and sets
 * logs[i] and found[i]. Logs nearer zero than `skip` may be missed. Every log is confirmed. */
pfe_status pfe_log_search(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                          const pfe_array *base, const pfe_log_table *table, int64_t low,
                          int64_t high, int64_t skip);
/* The same with a base for each value, and no table. */
pfe_status pfe_log_each(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                        const pfe_array *bases, int64_t low, int64_t high);
