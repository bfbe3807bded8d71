"""The ViLBERT agent for REVERIE: AirBERT's network, and FedNASP's backbone."""
