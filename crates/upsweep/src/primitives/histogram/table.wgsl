// The words of `table`. From TABLE_HEADER on it holds each bin's threshold: the lowest key that
// reaches the bin's lower edge.

// How many of the last bins start above every key, and so have no threshold.
const UNREACHABLE_BINS = 0u;
// The highest key in the last bin.
const HIGHEST_KEY = 1u;
// The range of the samples' keys. The low end is inverted, so that both grow from zero.
const INVERTED_LOW = 2u;
const HIGH = 3u;

// What a sample's key has added to it.
const KEY_BIAS = select(0u, 1u << (SAMPLE_BITS - 1u), KIND == SIGNED);
