# Announces the auxiliary branch's newest weights, which lie in the shared state folder.
uint64 version                  # Only ever increases. 0 is the policy itself, and has no file.
string checksum                 # SHA-256 of the file.
string policy_checksum          # Of the policy that they adapt.
