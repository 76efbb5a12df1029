#include "text/lists.h"

tonn_quoted_text tonn_value_error_subject(tonn_value_error error, tonn_span value)
{
    if (!error.item.at || error.item.length == value.length)
        return (tonn_quoted_text){"it"};
    return error.item.length ? tonn_quote(error.item) : (tonn_quoted_text){"an item"};
}

tonn_value_error tonn_check_list(tonn_span list, tonn_item_check *check)
{
    size_t count = 0;
    for (tonn_span item; tonn_span_split(&list, ",", &item);) {
        if (++count > TONN_MOST_LIST_ITEMS)
            return (tonn_value_error){.reason = "has more than 1024 items"};
        const char *reason = item.length ? check(item) : "is empty";
        if (reason)
            return (tonn_value_error){reason, item};
    }
    return (tonn_value_error){0};
}

tonn_value_error tonn_check_set(tonn_span list, tonn_item_check *check,
                                tonn_span (*name_of)(tonn_span), const char *duplicate_reason)
{
    tonn_value_error error = tonn_check_list(list, check);
    tonn_span names[TONN_MOST_LIST_ITEMS], item;
    for (size_t count = 0; !error.reason && tonn_span_split(&list, ",", &item); count++) {
        names[count] = name_of ? name_of(item) : item;
        for (size_t i = 0; i < count; i++)
            if (tonn_span_equal(names[i], names[count]))
                return (tonn_value_error){duplicate_reason, item};
    }
    return error;
}

tonn_value_error tonn_check_commas(tonn_span list)
{
    size_t digits_before = 0;
    for (size_t i = 0; i < list.length; i++) {
        if (list.at[i] == ',' && digits_before > 0) {
            tonn_span next = tonn_span_from(list, i + 1);
            next.length = tonn_span_find(next, ",");
            size_t digits_after = tonn_leading_digits(next).length;
            bool is_entry = tonn_span_find(next, "=") < next.length;
            /* Only plain counts of bytes, as in "4096,8192", cannot be one number. */
            bool are_counts = digits_before > 3 && digits_after > 3 && digits_after == next.length;
            if (digits_after > 0 && !is_entry && !are_counts)
                return (tonn_value_error){
                    .reason = "is ambiguous, since a comma between digits may be a decimal mark, "
                              "group thousands or end an item: write 1.5GiB or 1000MB, and give "
                              "each item a unit"};
        }
        digits_before = tonn_is_digit(list.at[i]) ? digits_before + 1 : 0;
    }
    return (tonn_value_error){0};
}
