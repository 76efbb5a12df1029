#include "sharing/folder_locks.h"

#include <string.h>

/* The lock numbers for each key. Linux's process ids take 22 bits. */
#define VALUE_COUNT (UINT64_C(1) << 24)

/* FNV-1a. */
static uint64_t hash_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * 0x100000001B3U;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_byte(hash, (unsigned char)*text);
    return hash;
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        hash = hash_byte(hash, (unsigned char)(number >> shift));
    return hash;
}

/* Slashes that are doubled, or at either end, make no difference. */
static uint64_t hash_path(uint64_t hash, const char *path)
{
    for (bool starts_part = true; *path; starts_part = *path++ == '/')
        if (*path != '/')
            hash = hash_byte(starts_part ? hash_byte(hash, '/') : hash, (unsigned char)*path);
    return hash_byte(hash, '\0');
}

static uint64_t hash_of_user(void)
{
    return 0xCBF29CE484222325U ^ tonn_os_user_id();
}

static uint64_t first_number(uint64_t hash)
{
    return (hash >> 2) % (UINT64_C(1) << 38) * VALUE_COUNT;
}

static uint64_t first_tag_number(const tonn_locked_folder *place, const char *name)
{
    return first_number(hash_text(place->key, name));
}

static uint64_t first_process_number(const tonn_locked_folder *place, const tonn_os_process *self)
{
    return first_number(hash_number(hash_byte(place->key, '\0'), self->id_space));
}

static void add_place(tonn_folder_locks *locks, tonn_os_file *file, uint64_t hash, const char *path)
{
    locks->places[locks->place_count++] = (tonn_locked_folder){file, hash_path(hash, path)};
}

bool tonn_folder_locks_open(tonn_folder_locks *locks, const char *folder)
{
    char resolved[TONN_OS_PATH_BYTES], mount_point[TONN_OS_PATH_BYTES];
    *locks = (tonn_folder_locks){.folder = tonn_os_folder_open(folder),
                                 .root = tonn_os_folder_open("/")};
    if (!locks->folder || !locks->root)
        return false;
    tonn_os_path_resolve(folder, resolved);
    add_place(locks, locks->folder, hash_of_user(), "");
    /* Jobs with a private /tmp or /dev/shm share the root, but not what a path leads to. */
    uint64_t of_namespace = hash_number(hash_of_user(), tonn_os_mount_namespace());
    add_place(locks, locks->root, of_namespace, folder);
    add_place(locks, locks->root, of_namespace, resolved);
    if (!tonn_os_mount_point(resolved, mount_point) || strcmp(mount_point, resolved) == 0)
        return true;
    if (strcmp(mount_point, "/") != 0 && !(locks->mount_point = tonn_os_folder_open(mount_point)))
        return false;
    add_place(locks, locks->mount_point ? locks->mount_point : locks->root, hash_of_user(),
              resolved + strlen(mount_point));
    return true;
}

void tonn_folder_locks_close(tonn_folder_locks *locks)
{
    tonn_os_file_close(locks->root);
    tonn_os_file_close(locks->mount_point);
    tonn_os_file_close(locks->folder);
    *locks = (tonn_folder_locks){0};
}

uint64_t tonn_file_tag(uint64_t file_id)
{
    return file_id % VALUE_COUNT;
}

/* Of the tags from `least` up to but not including `end`. */
static bool find_between(const tonn_folder_locks *locks, const char *name, uint64_t least,
                         uint64_t end, uint64_t *tag)
{
    for (size_t i = 0; i < locks->place_count; i++) {
        uint64_t first = first_tag_number(&locks->places[i], name), number;
        if (tonn_os_file_find_lock(locks->places[i].file, first + least, first + end, &number)) {
            *tag = number - first;
            return true;
        }
    }
    return false;
}

bool tonn_folder_locks_find(const tonn_folder_locks *locks, const char *name, uint64_t *tag)
{
    return find_between(locks, name, 0, VALUE_COUNT, tag);
}

bool tonn_folder_locks_take(const tonn_folder_locks *locks, const char *name, uint64_t tag,
                            bool is_held)
{
    tonn_os_process self = tonn_os_this_process();
    for (size_t i = 0; i < locks->place_count; i++) {
        const tonn_locked_folder *place = &locks->places[i];
        tonn_os_file_share_lock(place->file, first_process_number(place, &self) + self.id);
        tonn_os_file_share_lock(place->file, first_tag_number(place, name) + tag);
    }
    /* Holders with release 0.1 take only this lock, which names no file. Ignoring it could double
     * the limit. */
    uint64_t untagged = hash_text(hash_of_user(), name) >> 2, found;
    tonn_os_file_share_lock(locks->folder, untagged);
    return !find_between(locks, name, 0, tag, &found) &&
           !find_between(locks, name, tag + 1, VALUE_COUNT, &found) &&
           (is_held || !tonn_os_file_find_lock(locks->folder, untagged, untagged + 1, &found));
}

bool tonn_folder_locks_list_open_files(const tonn_folder_locks *locks, tonn_os_file_visitor visit,
                                       void *argument)
{
    tonn_os_process self = tonn_os_this_process();
    for (size_t i = 0; i < locks->place_count; i++) {
        const tonn_locked_folder *place = &locks->places[i];
        uint64_t first = first_process_number(place, &self);
        for (uint64_t number = first;
             tonn_os_file_find_lock(place->file, number, first + VALUE_COUNT, &number); number++)
            if (!tonn_os_list_open_files(number - first, visit, argument))
                return false;
    }
    return true;
}
