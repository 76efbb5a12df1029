#include "observe/finding.h"
#include "observe/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "text/text.h"

#define SITE(site) (tonn_log_name_site(log, site).text)

void tonn_label_shorten(char out[64], const char *label)
{
    size_t length = label ? strnlen(label, 64) : 0;
    bool is_long = length == 64;
    length = is_long ? 64 - sizeof "..." : length;
    while (is_long && length &&
           ((unsigned char)label[length] & 0xC0) == 0x80) /* keep UTF-8 whole */
        length--;
    memcpy(out, label ? label : "", length);
    memcpy(out + length, is_long ? "..." : "", is_long ? sizeof "..." : 1);
}

tonn_race_side tonn_race_side_of(const tonn_actor *actor, const tonn_access_record *record,
                                 bool writes)
{
    tonn_race_side party = {
        .call = record->call, .site = record->site, .stream = actor->name, .writes = writes};
    tonn_label_shorten(party.label, record->label);
    return party;
}

void tonn_finding_take_conflict(tonn_finding *finding, tonn_finding_kind kind,
                                const tonn_conflict *conflict)
{
    finding->kind = kind;
    finding->start = conflict->start;
    finding->end = conflict->end;
    finding->earlier = tonn_race_side_of(conflict->actor, conflict->record, conflict->wrote);
}

tonn_phrase tonn_name_buffer(tonn_log *log, const char *label, tonn_site site)
{
    tonn_phrase name;
    if (label[0])
        snprintf(name.text, sizeof name.text, "buffer %s", TONN_QUOTE(tonn_span_of(label)));
    else
        snprintf(name.text, sizeof name.text, "the buffer made at %s", SITE(site));
    return name;
}

static tonn_phrase name_stream(const tonn_actor_name *stream)
{
    tonn_phrase name;
    if (stream->number)
        snprintf(name.text, sizeof name.text, "stream %" PRIu64, stream->number);
    else
        snprintf(name.text, sizeof name.text, "device %zu's default stream", stream->device_index);
    return name;
}

static tonn_phrase name_party(tonn_log *log, const tonn_race_side *party)
{
    tonn_phrase name;
    snprintf(name.text, sizeof name.text, "%.24s%s%.70s at %.140s", party->call,
             party->label[0] ? " " : "",
             party->label[0] ? TONN_QUOTE(tonn_span_of(party->label)) : "", SITE(party->site));
    return name;
}

static tonn_phrase tell_origin(tonn_log *log, const tonn_actor_name *stream)
{
    tonn_phrase origin = {""};
    if (stream->number)
        snprintf(origin.text, sizeof origin.text,
                 "; stream %" PRIu64 " was made on device %zu at %s%s", stream->number,
                 stream->device_index, SITE(stream->site),
                 stream->is_destroyed ? " and is destroyed, so wait before that" : "");
    return origin;
}

static bool is_one_byte(const tonn_finding *found)
{
    return found->end - found->start == 1;
}

static tonn_phrase name_range(tonn_log *log, const tonn_finding *found)
{
    tonn_phrase name;
    if (found->is_on_host) {
        snprintf(name.text, sizeof name.text, "%s of host memory at %#" PRIx64,
                 TONN_SIZE(found->end - found->start), found->start);
        return name;
    }
    char bytes[56];
    if (is_one_byte(found))
        snprintf(bytes, sizeof bytes, "byte %" PRIu64, found->start);
    else
        snprintf(bytes, sizeof bytes, "bytes %" PRIu64 " to %" PRIu64, found->start,
                 found->end - 1);
    snprintf(name.text, sizeof name.text, "%s of %.160s (%.12s)", bytes,
             tonn_name_buffer(log, found->buffer_label, found->buffer_site).text,
             TONN_SIZE(found->buffer_bytes));
    return name;
}

static const char *verb_of(const tonn_race_side *party)
{
    return party->frees ? "frees" : party->writes ? "writes" : "reads";
}

static tonn_status explain(const tonn_finding *finding, tonn_log *log)
{
    const tonn_race_side *earlier = &finding->earlier, *later = &finding->later;
    tonn_phrase range = name_range(log, finding);
    tonn_phrase first = name_party(log, earlier), second = name_party(log, later);
    tonn_phrase leader = name_stream(&earlier->stream), follower = name_stream(&later->stream);
    switch (finding->kind) {
    case TONN_FOUND_EARLY_FREE:
        return TONN_FAIL(TONN_RACE,
                         "%s frees %s too early: %s %s it on %s, and has not been waited for; sync "
                         "that stream first, or call tonn_host_free_async on it%s",
                         second.text, range.text, first.text, verb_of(earlier), leader.text,
                         tell_origin(log, &earlier->stream).text);
    case TONN_FOUND_CHANGED_HOST:
        return TONN_FAIL(TONN_RACE,
                         "%s was freed or changed too early: %s reads it on %s, and was not waited "
                         "for until %s; sync before you touch that memory%s",
                         range.text, first.text, leader.text, second.text,
                         tell_origin(log, &earlier->stream).text);
    case TONN_FOUND_UNSAFE_REUSE:
        return TONN_FAIL(
            TONN_RACE,
            "the pool gave %s the addresses %#" PRIx64 " to %#" PRIx64
            " on a stream that is not ordered after %s, which used them for an "
            "earlier buffer; this is a bug in tonnage or its backend: please report it",
            second.text, finding->start, finding->end - 1, first.text);
    default:
        break;
    }
    bool is_early = finding->kind == TONN_FOUND_EARLY_USE;
    const char *them = is_one_byte(finding) ? "it" : "them";
    return TONN_FAIL(TONN_RACE,
                     "race on %s: %s %s %s on %s, with no order after %s, which %s %s on %s; "
                     "between the two, call tonn_stream_wait(%s, %s)%s%s",
                     range.text, second.text, is_early ? "uses" : verb_of(later), them,
                     follower.text, first.text, is_early ? "allocates" : verb_of(earlier), them,
                     leader.text, follower.text, leader.text, tell_origin(log, &later->stream).text,
                     tell_origin(log, &earlier->stream).text);
}

tonn_status tonn_finding_report(const tonn_finding *finding, tonn_log *log)
{
    return finding->kind ? tonn_log_race(log, explain(finding, log)) : TONN_OK;
}
