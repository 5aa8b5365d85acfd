/* Tries one candidate: applies it to the model, walks again, and compares the errors. */
#ifndef SHAPED_API_TRIAL_H
#define SHAPED_API_TRIAL_H

#include "advice/candidate.h"
#include "api/model.h"

/* A model as it was posted, or after some edits. */
struct draft {
    struct shaped_model model;
    struct spot body;
    struct analysis *analysis;
    const struct options *options; /* the request's: under ranges, the analysis has only those of a counterexample */
};

enum verdict {
    TRIAL_FAILS,    /* the error stays, or another takes its place */
    TRIAL_UNCOVERS, /* the error is gone, but a step that it kept from running has one */
    TRIAL_CURES,    /* the error is gone, and there is no new one */
};

struct trial {
    const struct draft *before;
    const struct finding *error;
    const struct candidate *candidate;
    struct arena *arena; /* holds `after` */
    /* Filled in. */
    struct draft after;
    enum verdict verdict;
    struct finding *uncovered; /* with TRIAL_UNCOVERS: the new error, or NULL if there are several */
};

/* A body that the edit makes unreadable fails the trial. False if the budget stopped it. */
bool run_trial(struct trial *trial);

#endif
