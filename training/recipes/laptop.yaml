# All three challenges with few tools on offer. The prompts are short, so a CPU is enough.
# Timing has the largest share, since it stays at chance for its first two passes.
model: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/laptop
challenges: {timing: 6, tool_selection: 3, planning: 1}
selection_candidates: 5
planning_candidates: 8
learning_rate: 5.0e-4
max_steps: 300
batch_size: 4
save_steps: 10
micro_batch_size: 2
