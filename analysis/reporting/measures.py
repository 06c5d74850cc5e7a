"""What scores are called, and how tables treat them."""

TARGET_K = 5

AMOUNTS = ("model_calls", "tokens", "calls", "latency_ms", "cost_ratio")
"""Scores that are not proportions."""

WARNINGS = ("unparsed", "truncated", "train_overlap")
"""Shares that the main table shows as soon as one run has any."""

_NAMES = {
    "top1": "Top-1",
    "top1_under_ceiling": "Top-1 under ceiling",
    "top_k": "Top-{k}",
    "recall_at_k": "Recall@{k}",
    "complete_at_k": "Complete@{k}",
    "ndcg_at_k": "nDCG@{k}",
    "mrr": "MRR",
    "tool_f1": "Tool F1",
    "retriever_top1": "Retriever top-1",
    "latency_ms": "Latency (ms)",
    "calls": "Tool calls",
}


def score_name(metric: str, k: object = "k") -> str:
    return _NAMES[metric].format(k=k) if metric in _NAMES else metric.replace("_", " ").capitalize()
