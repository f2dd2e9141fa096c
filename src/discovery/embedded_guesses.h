#pragma once

#include "discovery/guesser.h"

namespace sexton::discovery {

// Adds the links to IDs that sampled values have inside them: at a JSON path, in an array, after a
// prefix, or as a UUID in another spelling than the key's. A guess that such a link improves on is
// replaced.
void guess_embedded_ids(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
                        Guesses& guesses);

}  // namespace sexton::discovery
