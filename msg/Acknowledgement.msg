# What the adapter made of one episode.
uint8 UPDATED=0
uint8 SKIPPED=1                 # Nothing was to be learnt from it, or not yet.
uint8 REJECTED=2                # It could not be used.

string episode_id
uint8 verdict
string message
Weights weights                 # The current ones.
bool is_missing                 # With REJECTED: the episode is not in the adapter's journal.
