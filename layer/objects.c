#include "objects.h"

#include <search.h>
#include <stdlib.h>

#include "base/lock.h"

typedef struct address_range {
    uintptr_t start;
    uint64_t bytes; /* 1 for a handle */
} address_range;

struct object {
    address_range key; /* first, so that the table can compare an object as a range */
    uint64_t bytes;
    bool is_svm;
    bool is_refunded;
    bool has_destructor;
    unsigned fork_count;
    size_t holds; /* the program's references, and the objects over it; guarded by the lock */
    cl_mem parent;
    size_t charge_count;
    device_charge charges[];
};

/* No other lock is taken under this one, and no driver is called. */
static struct object_table {
    tonn_lock lock;
    void *root;
    unsigned fork_count;
} table;

/* What the child inherits still counts for its parent, and only there. */
void objects_reset_in_child(void)
{
    table = (struct object_table){.fork_count = table.fork_count + 1};
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const address_range *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start < a->bytes ? 0 : -1;
    return a->start - b->start < b->bytes ? 0 : 1;
}

static object *find(const void *address)
{
    object **node = tfind(&(address_range){(uintptr_t)address, 1}, &table.root, compare);
    return node ? *node : NULL;
}

static object *find_mem(cl_mem handle)
{
    object *found = find(handle);
    return found && !found->is_svm ? found : NULL;
}

static object *create(uint64_t bytes, size_t device_count)
{
    object *self = malloc(sizeof *self + device_count * sizeof *self->charges);
    if (self)
        *self = (object){.bytes = bytes, .fork_count = table.fork_count, .holds = 1};
    return self;
}

cl_int object_charge(cl_context context, const memory_request *request, object **out)
{
    *out = NULL;
    size_t list_bytes = 0;
    if (!request->bytes || !context ||
        next.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &list_bytes) || !list_bytes)
        return CL_SUCCESS;
    size_t count = list_bytes / sizeof(cl_device_id);
    cl_device_id *devices = malloc(list_bytes);
    object *self = devices ? create(request->bytes, count) : NULL;
    cl_int error =
        self ? next.clGetContextInfo(context, CL_CONTEXT_DEVICES, list_bytes, devices, NULL)
             : CL_OUT_OF_HOST_MEMORY;
    if (error == CL_SUCCESS) {
        error = account_charge(devices, &count, request, self->charges);
        self->charge_count = count;
    }
    free(devices);
    if (error == CL_SUCCESS)
        *out = self;
    else
        object_destroy(self);
    return error;
}

object *object_over(cl_mem parent)
{
    object *self = create(0, 0);
    if (self) {
        self->parent = parent;
        object_retain(parent);
    }
    return self;
}

/* Drops a hold. Returns the object if that was its last, and it has left the table. */
static object *drop_hold(cl_mem handle)
{
    tonn_lock_acquire(&table.lock);
    object *found = handle ? find_mem(handle) : NULL;
    bool is_last = found && --found->holds == 0;
    if (is_last)
        tdelete(found, &table.root, compare);
    tonn_lock_release(&table.lock);
    return is_last ? found : NULL;
}

static void refund_one(object *self)
{
    self->is_refunded = true;
    account_refund(self->charges, self->charge_count);
}

static void free_one(object *self)
{
    for (size_t i = 0; i < self->charge_count; i++)
        usage_free(&self->charges[i].usage);
    free(self);
}

void object_release(cl_mem handle)
{
    for (object *last; (last = drop_hold(handle));) {
        handle = last->parent;
        refund_one(last);
        if (!last->has_destructor)
            free_one(last);
    }
}

void object_retain(cl_mem handle)
{
    tonn_lock_acquire(&table.lock);
    object *found = find_mem(handle);
    if (found)
        found->holds++;
    tonn_lock_release(&table.lock);
}

void object_refund(object *self)
{
    if (!self || self->is_refunded)
        return;
    refund_one(self);
    object_release(self->parent);
}

void object_destroy(object *self)
{
    if (self && self->fork_count == table.fork_count) {
        object_refund(self);
        free_one(self);
    } else {
        free(self);
    }
}

/* The object is still in the table if a release passed the layer by. */
static void CL_CALLBACK on_destruction(cl_mem handle, void *argument)
{
    tonn_lock_acquire(&table.lock);
    if (find(handle) == argument)
        tdelete(argument, &table.root, compare);
    tonn_lock_release(&table.lock);
    object_destroy(argument);
}

/* An SVM allocation in the way was freed unseen, as when its context ended. */
static bool insert(object *self)
{
    for (;;) {
        tonn_lock_acquire(&table.lock);
        object **node = tsearch(self, &table.root, compare);
        object *found = node ? *node : NULL;
        if (found && found != self)
            tdelete(found, &table.root, compare);
        bool is_ours = found && !found->has_destructor;
        tonn_lock_release(&table.lock);
        if (found == self)
            return true;
        if (!found) {
            object_destroy(self);
            return false;
        }
        if (is_ours)
            object_destroy(found);
    }
}

bool object_add_mem(object *self, cl_mem handle)
{
    self->key = (address_range){(uintptr_t)handle, 1};
    if (!insert(self))
        return false;
    self->has_destructor =
        next.clSetMemObjectDestructorCallback(handle, on_destruction, self) == CL_SUCCESS;
    return true;
}

bool object_add_svm(object *self, void *pointer)
{
    self->key = (address_range){(uintptr_t)pointer, self->bytes};
    self->is_svm = true;
    return insert(self);
}

object *object_take_svm(const void *pointer)
{
    tonn_lock_acquire(&table.lock);
    object *found = find(pointer);
    bool is_match = found && found->is_svm && found->key.start == (uintptr_t)pointer;
    if (is_match)
        tdelete(found, &table.root, compare);
    tonn_lock_release(&table.lock);
    return is_match ? found : NULL;
}

bool object_is_in_svm(const void *pointer)
{
    tonn_lock_acquire(&table.lock);
    const object *found = find(pointer);
    bool is_inside = found && found->is_svm;
    tonn_lock_release(&table.lock);
    return is_inside;
}
