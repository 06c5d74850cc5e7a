# Train the three checkpoints first, in the same working directory:
#   sage-bench train laptop
#   sage-bench train laptop coreset.fraction=0.5 max_steps=150 output_dir=runs/laptop-coreset
#   sage-bench train laptop model=runs/laptop method=dpo learning_rate=2e-5 max_steps=32 \
#       micro_batch_size=1 output_dir=runs/laptop-dpo
description: SmolLM2-135M before and after training. Only timing includes `extra`, to suit one CPU core.
models:
  - name: hf/HuggingFaceTB/SmolLM2-135M-Instruct
    label: untrained
    args: {dtype: float32}
    config: {max_tokens: 96, max_connections: 32}
  - name: hf/laptop
    label: SFT
    args: {model_path: runs/laptop, dtype: float32}
    config: {max_tokens: 96, max_connections: 8}
  - name: hf/laptop-dpo
    label: SFT + DPO
    args: {model_path: runs/laptop-dpo, dtype: float32}
    config: {max_tokens: 96, max_connections: 8}
  - name: hf/laptop-coreset
    label: 50% coreset
    args: {model_path: runs/laptop-coreset, dtype: float32}
    config: {max_tokens: 96, max_connections: 8}
runs:
  - {task: timing, method: [llm, random], split: [test, extra]}
  - {task: tool_selection, method: [llm, random], split: test, candidates: 5, headline: top1}
  - {task: planning, method: [llm, random], split: test, candidates: 8}
