description: Selection on all the samples that a method has not learnt from, since some test splits are tiny.
limit: 300
runs:
  - task: tool_selection
    source: [acebench, acebench_zh, apibank, bfcl, metatool, toolalpaca, toolbench]
    split: unseen
    method: [random, overlap, tfidf, bm25, embedding, hybrid, two_stage, router]
