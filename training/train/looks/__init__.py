"""The second training stage: the look branch, with the base model frozen."""
