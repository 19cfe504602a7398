//! Judging a change: the rubric, prompts, verdicts and routes.
