# Counts words and pairs of initials, keeps statistics of lines, and prints the common ones.
{
    line = tolower($0)
    gsub(/[^a-z0-9_]+/, " ", line)
    count = split(line, words, " ")
    for (i = 1; i <= count; i++) {
        seen[words[i]]++
        if (i > 1 && length(words[i]) > 3)
            pairs[substr(words[i - 1], 1, 1) substr(words[i], 1, 1)]++
        hash = (hash * 31 + length(words[i])) % 1000003
    }
    width = length($0)
    total += width
    squares += width * width
    if ($1 ~ /^#/)
        directives[substr($1, 2)] += NF
}

END {
    for (word in seen)
        if (seen[word] > 200)
            printf "%s %d\n", word, seen[word]
    for (pair in pairs)
        if (pairs[pair] > 100)
            printf "%s %d\n", pair, pairs[pair]
    for (name in directives)
        kinds++
    printf "%d %d %.3f\n", hash, kinds, sqrt(squares / NR - (total / NR) ^ 2)
}
