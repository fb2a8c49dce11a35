"""What the nodes share: parameters, queues, TF and the transport."""
