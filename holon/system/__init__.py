"""What asks the kernel or the machine: locks, durable writes, file events, processes, the sandbox."""
