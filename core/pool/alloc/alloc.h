/* An allocation that the fast path has missed. Read alloc.c, steps.c and growth.c in that order. */
#ifndef TONN_POOL_ALLOC_ALLOC_H
#define TONN_POOL_ALLOC_ALLOC_H

#include "pool/cache/cache.h"

/* Memory that is wanted for blocks that exist already, as when one grows or a pool resumes. It goes
 * through the same steps as a dedicated buffer's. */
typedef struct tonn_supply {
    uint64_t bytes;
    /* Gets at most that much from the driver, once the limit has room. It releases the lock, and
     * gets all or nothing. */
    tonn_status (*get)(tonn_pool *pool, struct tonn_supply *supply);
    bool is_met;
    /* `get` sets this if the request has ended, well or not, and needs no further check. */
    bool is_final;
} tonn_supply;

/* The state of one request. */
typedef struct tonn_attempt {
    tonn_pool *pool;
    const tonn_pool_request *request;
    const char *verb;    /* for messages */
    tonn_supply *supply; /* NULL if it wants a block */
    tonn_need need;
    tonn_mapping mapping;    /* the model for its own pages; zero if it gets none */
    tonn_fit fit;            /* the last that was found, which lacked pages */
    tonn_ref taken;          /* the request's block, detached; 0 until it has one */
    tonn_block_extra *extra; /* for that block; NULL if it needs none */
    bool again;              /* the lock was released, so the round must start again */
    uint64_t grown_bytes;
    /* 0: the driver has not refused. 1: it has, or memory has gone back since, so idle pages are
     * used first and the driver is asked once more for the rest. 2 or more: it has refused again
     * with nothing given back, so only memory that the pool has can serve. */
    unsigned driver_refusals;
    unsigned trims_of_others; /* 1 after trimming their idle memory, 2 after waiting for more */
    bool was_quota_refused;   /* the last refusal came from a shared budget, not from the driver */
    bool is_exact;            /* it asks for no more than it needs, since the driver has refused */
    bool has_awaited;         /* the host has waited for every pending free */
    bool is_behind_work;      /* pending frees would have served it, and no sync is expected */
    bool tried_alone;         /* tonn_attempt_grow_alone has been called */
    bool alone_failed;        /* a slab of exactly its size was misaligned */
} tonn_attempt;

static inline bool tonn_attempt_is_met(const tonn_attempt *attempt)
{
    return attempt->taken || (attempt->supply && attempt->supply->is_met);
}

/* Whether it gets a region to itself. */
static inline bool tonn_attempt_is_alone(const tonn_attempt *attempt)
{
    return attempt->supply || tonn_request_is_alone(attempt->request);
}

/* Starts the round again after memory may have gone back, so the driver gets another try. */
static inline void tonn_attempt_retry(tonn_attempt *attempt)
{
    attempt->driver_refusals = attempt->driver_refusals != 0;
    attempt->again = true;
}

/* A private slab's block gets its record now, so that parking it later cannot fail. */
static inline bool tonn_attempt_make_extra(tonn_attempt *attempt)
{
    return attempt->extra || tonn_extra_create(NULL, &attempt->extra);
}

/* alloc.c. Meets a supply, once the request passes no limit. May release the lock, and sets the
 * last error on failure. It can fail with the supply met, and the caller must then undo that. */
tonn_status tonn_pool_supply(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             tonn_supply *supply);

/* steps.c. Tries each source of memory in turn. It meets the request or sets `again`, unless none
 * is left. */
tonn_status tonn_attempt_run_round(tonn_attempt *attempt);

/* growth.c. Takes a fit that lacks no page. */
tonn_status tonn_attempt_take(tonn_attempt *attempt, tonn_fit fit);
/* These may release the lock. Under pressure, growth may move or give back idle memory. */
tonn_status tonn_attempt_grow(tonn_attempt *attempt, bool under_pressure);
/* Gets a slab of exactly the request's size, which needs neither whole pages nor padding. */
tonn_status tonn_attempt_grow_alone(tonn_attempt *attempt);

/* refusal.c. Sets the last error to "cannot VERB ...", and returns the status that goes with it. */
tonn_status tonn_pool_refuse(tonn_pool *pool, const char *verb, const tonn_pool_request *request,
                             bool driver_refused);

#endif
