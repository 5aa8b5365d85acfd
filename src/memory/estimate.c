/* From the tape to the peak, its parts, and what `fit` makes of it. */
#include "memory/timeline.h"

const char *memory_part_name(enum memory_part part)
{
    static const char *const names[] = {"parameters", "gradients", "optimizer", "inputs", "activations", "temporaries"};
    return names[part];
}

const char *memory_phase_name(enum memory_phase phase)
{
    static const char *const names[] = {"forward", "backward", "optimizer"};
    return names[phase];
}

void print_byte_size(int64_t bytes, struct buffer *out)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024; unit++)
        size /= 1024;
    if (bytes < 1024)
        buffer_printf(out, "%d bytes", (int)bytes);
    else
        buffer_printf(out, "%.2f %s", size, units[unit]);
}

static bool covers(struct span span, uint32_t moment)
{
    return span.from <= moment && moment <= span.until;
}

static struct memory_figure figure_of(struct peak peak)
{
    return (struct memory_figure){peak.height, dim_is_number(peak.height) ? text_of("") : peak.text};
}

static struct memory_figure part_at(const struct timeline *timeline, enum memory_part part, uint32_t moment)
{
    struct tape *tape = timeline->tape;
    LIST(struct span) held = {0};
    for (size_t i = 0; i < timeline->spans.count; i++)
        if (timeline->holders.items[i].part == part && covers(timeline->spans.items[i], moment))
            *LIST_PUSH(tape->arena, held) = (struct span){timeline->spans.items[i].size};
    return figure_of(dim_peak(tape->scope, held.items, held.count, 1, 0));
}

static const dim *shares_at(const struct timeline *timeline, uint32_t moment)
{
    const struct analysis *analysis = timeline->tape->analysis;
    dim *shares = ARENA_ZEROED(analysis->arena, dim, analysis->step_count);
    for (size_t i = 0; i < timeline->spans.count; i++) {
        uint32_t step = timeline->holders.items[i].step;
        if (step != NO_STEP && covers(timeline->spans.items[i], moment))
            shares[step] = cost_add(analysis->scope, shares[step], timeline->spans.items[i].size);
    }
    for (uint32_t i = analysis->step_count; i-- > 0;) {
        const struct step *parent = analysis->steps[i].parent;
        if (parent)
            shares[parent - analysis->steps] = cost_add(analysis->scope, shares[parent - analysis->steps], shares[i]);
    }
    return shares;
}

static struct text byte_size(struct arena *arena, int64_t bytes)
{
    struct buffer out = {.arena = arena};
    print_byte_size(bytes, &out);
    return buffer_text(&out);
}

static void report_excess(struct analysis *analysis, const struct peak *peak, const struct step *step)
{
    const struct memory_options *options = &analysis->options->memory;
    struct rule *rule = &analysis->rule;
    struct text need = peak->least == INT64_MAX
                           ? text_of("more than can be counted")
                           : rule_format(rule, "%t (%L bytes)", byte_size(rule->arena, peak->least), peak->least);
    rule_record_fault(rule, FAULT_OUT_OF_MEMORY, "%s%s needs %t, but `fit` allows %t",
                      dim_is_number(peak->height) || peak->least == INT64_MAX ? "" : "even at the smallest sizes, ",
                      options->optimizer ? "a training step" : "inference", need, byte_size(rule->arena, options->fit));
    analysis_report_fault(analysis, step ? step->name : text_of(""),
                          step ? analysis_step_pointer(analysis, step) : text_of(""));
    analysis->errors.items[analysis->errors.count - 1].step = step;
}

static void require_fit(struct analysis *analysis, const struct peak *peak, const struct step *step)
{
    struct dim_mark mark = analysis_begin_rule(analysis, step ? step->name : text_of("fit"), text_of(""));
    bool fits = !peak->is_over;
    for (size_t i = 0; fits && i < peak->condition_count; i++)
        fits = dim_require(analysis->scope, peak->conditions[i]);
    if (fits)
        return;
    dim_rollback(analysis->scope, mark);
    report_excess(analysis, peak, step);
}

/* False unless `fit` has been dealt with. */
static bool find_peak(struct tape *tape, struct memory_estimate *estimate)
{
    struct analysis *analysis = tape->analysis;
    struct dim_flags flags = dim_save_flags(tape->scope);
    struct timeline timeline = timeline_of(tape);
    if (tape->reason.length)
        return false;
    struct peak peak = dim_peak(tape->scope, timeline.spans.items, timeline.spans.count, timeline.moment_count,
                                analysis->options->memory.fit);
    if (dim_is_unknown(peak.height)) {
        tape_give_up(tape, peak.least == INT64_MAX ? "it is too large to count"
                                                   : "no formula for it was found; give `bind` for some sizes");
        if (peak.is_over)
            require_fit(analysis, &peak, NULL);
        return peak.is_over;
    }
    uint32_t step;
    estimate->peak = figure_of(peak);
    estimate->phase = timeline_phase(&timeline, peak.moment, &step);
    estimate->step = step == NO_STEP ? NULL : &analysis->steps[step];
    for (int part = 0; part < PART_COUNT; part++)
        estimate->parts[part] = part_at(&timeline, (enum memory_part)part, peak.moment);
    analysis->memory_shares = shares_at(&timeline, peak.moment);
    dim_restore_flags(tape->scope, flags);
    require_fit(analysis, &peak, estimate->step);
    return true;
}

void estimate_memory(struct analysis *analysis)
{
    struct tape *tape = analysis->tape;
    struct memory_estimate *estimate = ARENA_NEW(analysis->arena, struct memory_estimate);
    bool has_errors = analysis->errors.count;
    analysis->memory = estimate;
    estimate->peak.bytes = dim_unknown();
    tape->step = NULL;
    if (has_errors) {
        const struct finding *error = analysis->errors.items;
        estimate->reason = rule_format(&analysis->rule, "the model has errors, the first%s%t: %t",
                                       error->node.length ? " at " : "", error->node, error->message);
        return;
    }
    tape_hold_boundary(tape);
    bool is_settled = !tape->reason.length && find_peak(tape, estimate);
    estimate->reason = tape->reason;
    if (!is_settled && analysis->options->memory.fit)
        analysis_warn(
            analysis, FAULT_UNCHECKED, text_of(""), text_of(""),
            rule_format(&analysis->rule, "`fit` is not checked, since the peak is not known: %t", tape->reason));
}
