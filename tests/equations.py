"""The recommenders' equations, word for word, over dictionaries and sets. They share no code with the product.

`ratings` maps a user to a dictionary from items to ratings, and `features` maps every item to a set.
"""

from math import comb, exp, log, log2, prod, sqrt

import numpy as np


def share(top, bottom):
    return top / bottom if bottom else 0


def dot(a, b):
    return sum(value * b.get(key, 0) for key, value in a.items())


def cosine(a, b, shrink=0):
    return share(dot(a, b), sqrt(dot(a, a) * dot(b, b)) + shrink)


def tanimoto(liked, disliked, features, item):
    user = {
        f: sum(f in features[i] for i in liked) - sum(f in features[i] for i in disliked)
        for i in (*liked, *disliked)
        for f in features[i]
    }
    own = dict.fromkeys(features[item], 1)
    return share(dot(user, own), dot(user, user) + dot(own, own) - dot(user, own))


def spread(rated, features):
    """Section 5.3.3: each feature's relevance and rating for one user."""
    having = {f: [i for i in rated if f in features[i]] for i in rated for f in features[i]}
    relevance = {f: len(items) / len(rated) for f, items in having.items()}
    weight = {i: sum(relevance[f] for f in features[i]) / len(features[i]) for i in rated}
    return relevance, {
        f: sum(rated[i] * weight[i] for i in items) / sum(weight[i] for i in items) for f, items in having.items()
    }


def strengths(rated, features):
    relevance, rating = spread(rated, features)
    return {f: relevance[f] * rating[f] for f in relevance}


def strong(rated, features):
    """5.3"""
    s = strengths(rated, features)
    return {f: value for f, value in s.items() if value > sum(s.values()) / len(s) + 1e-9}


def jaccard_fsr(rated, features, item):
    """5.4"""
    return len(set(strong(rated, features)) & features[item]) / len(set(strong(rated, features)) | features[item])


def cb_fsr(rated, features, item):
    """5.5"""
    return sum(value for f, value in strong(rated, features).items() if f in features[item])


def frs_cbf(rated, features, item):
    """5.14"""
    shared = [value for f, value in strengths(rated, features).items() if f in features[item]]
    return share(sum(shared), sqrt(sum(value**2 for value in shared)))


def hybrid_fsr(rated, features, item, estimated, lowest):
    """5.12 and 5.13"""
    worst = sorted(estimated, key=estimated.get)[:lowest]
    return cb_fsr(rated, features, item) + sum(-1 + estimated[f] for f in worst if f in features[item])


def ff(rated, features, item, relevances, ratings, alpha, beta):
    """5.2, given the estimates"""
    relevance, rating = spread(rated, features)
    met = sum(relevance[f] * rating[f] for f in features[item] if f in rating and rating[f] > alpha)
    return met + sum(relevances[f] * ratings[f] for f in features[item] if f not in rating and ratings[f] > beta)


def sigmoid(x):
    return 1 / (1 + exp(-x))


def mf_estimate(user, feature, mean):
    """5.7 and 5.8. The first parameter is the bias."""
    return sigmoid(mean + user[0] + feature[0] + sum(user[1:] * feature[1:]))


def mf_loss(user, feature, mean, value, decay):
    """5.9, halved"""
    return ((value - mf_estimate(user, feature, mean)) ** 2 + decay * (sum(user**2) + sum(feature**2))) / 2


def tf_idf(features):
    """7.2"""
    idf = {
        f: log(len(features) / sum(f in each for each in features.values())) for own in features.values() for f in own
    }
    return {item: {f: idf[f] / sqrt(len(own)) for f in own} for item, own in features.items()}


def bm25(features):
    mean = sum(map(len, features.values())) / len(features)

    def weight(f, own):
        having = sum(f in each for each in features.values())
        return (
            log(1 + (len(features) - having + 0.5) / (having + 0.5)) * 2.2 / (1 + 1.2 * (0.25 + 0.75 * len(own) / mean))
        )

    return {item: {f: weight(f, own) for f in own} for item, own in features.items()}


def user_vector(liked, vectors):
    """7.3.2"""
    known = {f for i in liked for f, value in vectors[i].items() if value}
    return {f: sum(vectors[i].get(f, 0) for i in liked) / sum(bool(vectors[i].get(f)) for i in liked) for f in known}


def neighbours(own, vectors, count, shrink):
    """Of equal ones, the first."""
    cosines = {other: cosine(vectors[own], vector, shrink) for other, vector in vectors.items() if other != own}
    return {
        other: cosines[other]
        for other in sorted(cosines, key=lambda other: -cosines[other])[:count]
        if cosines[other] > 0
    }


def item_knn(liked, vectors, item, count, shrink, divide):
    """7.7"""
    near = neighbours(item, vectors, count, shrink)
    return share(sum(value for other, value in near.items() if other in liked), sum(near.values()) if divide else 1)


def user_knn(likes, vectors, user, item, count, shrink):
    near = neighbours(user, vectors, count, shrink)
    return share(sum(value for other, value in near.items() if item in likes[other]), sum(near.values()))


def bpr_loss(user, liked, other, biases, decay):
    """7.3 and 7.5, negated"""
    squares = sum(sum(each**2) for each in (user, liked, other, biases))
    return -log(sigmoid(biases[0] - biases[1] + sum(user * liked) - sum(user * other))) + decay / 2 * squares


def bpr_step(users, items, biases, u, i, j, rate, decay):
    """7.4 and 7.6, in place, with the regulariser's sign as the loss has it."""
    user, liked, other = users[u], items[i], items[j]
    difference = liked - other
    slope = 1 / (1 + exp(biases[i] - biases[j] + float(user @ difference)))
    pull = slope * user
    user += rate * (slope * difference - decay * user)
    liked += rate * (pull - decay * liked)
    other += rate * (-pull - decay * other)
    biases[i] += rate * (slope - decay * biases[i])
    biases[j] += rate * (-slope - decay * biases[j])


def als_loss(liked, users, items, alpha, ridge):
    return ((1 + alpha * liked) * (liked - users @ items.T) ** 2).sum() + ridge * ((users**2).sum() + (items**2).sum())


def als_solution(likes, items, alpha, ridge):
    confidence = np.diag(1 + alpha * likes)
    return np.linalg.solve(items.T @ confidence @ items + ridge * np.eye(items.shape[1]), items.T @ confidence @ likes)


def cross_loss(name, liked, users, targets, sources, s, alpha, ridge, coupling):
    """Equations 6.2, 6.6 and 6.12. s[j][i] is 0 outside the neighbourhood of the target item j."""
    total = 0
    for j, q in enumerate(targets):
        if name == "sim-mf":
            total += sum((s[j][i] - q @ other) ** 2 for i, other in enumerate(sources))
        elif name == "neighbor-mf":
            total += sum(s[j][i] * ((q - other) ** 2).sum() for i, other in enumerate(sources))
        else:
            total += ((q - sum(s[j][i] * other for i, other in enumerate(sources))) ** 2).sum()
    return als_loss(liked, users, np.vstack([targets, sources]), alpha, ridge) + coupling * total


def cross_solution(name, is_source, n, likes, users, targets, sources, s, alpha, ridge, coupling):
    """Equations 6.4, 6.5, 6.7, 6.8, 6.13 and 6.14, for item n of its domain."""
    confidence, identity = np.diag(1 + alpha * likes), np.eye(users.shape[1])
    others, weights = (targets, s[:, n]) if is_source else (sources, s[n])
    if name == "sim-mf":
        form = others.T @ others
    elif name == "neighbor-mf":
        form = weights.sum() * identity
    elif not is_source:
        form = identity
    else:
        form = (weights**2).sum() * identity
        others = [q - sum(s[j][m] * sources[m] for m in range(len(sources)) if m != n) for j, q in enumerate(targets)]
    pull = sum(weight * other for weight, other in zip(weights, others, strict=True))
    left = users.T @ confidence @ users + coupling * form + ridge * identity
    return np.linalg.solve(left, users.T @ confidence @ likes + coupling * pull)


def jaccard(a, b):
    return share(len(a & b), len(a | b))


def fism_score(liked, item, inputs, outputs, biases, alpha, without=None):
    others = [j for j in liked if j != without]
    return biases[item] + max(len(others), 1) ** -alpha * sum(inputs[j] @ outputs[item] for j in others)


def path_sim(a, b):
    """Of two items, each given by the nodes that the meta-path leads through."""
    return share(2 * len(a & b), len(a) + len(b))


def linked(edges):
    """Each node's neighbours, whichever way a link points."""
    nodes = {node for edge in edges for node in edge}
    return {n: ({b for a, b in edges if a == n} | {a for a, b in edges if b == n}) - {n} for n in nodes}


def milne_witten(graph, a, b):
    first, second = (graph[n] | {n} if graph.get(n) else set() for n in (a, b))
    if not first & second:
        return 0
    fewer, more = sorted([len(first), len(second)])
    whole = sum(map(bool, graph.values()))
    return max(0, 1 - share(log(more) - log(len(first & second)), log(whole) - log(fewer)))


def katz(graph, a, b, most, decay):
    paths, lengths = [[a]], []
    for length in (1, 2, 3):
        paths = [[*path, n] for path in paths for n in graph.get(path[-1], ()) if n not in path]
        lengths += [length for path in paths if path[-1] == b]
    return sum(decay**length for length in lengths[:most]) / (decay + (most - 1) * decay**2)


def strongest(vector, count):
    return dict(sorted(vector.items(), key=lambda pair: -pair[1])[:count])


def esa(texts, count):
    """Each text's vector over the concepts, which are the texts. A word, and then a text, keeps so many."""
    words = {name: text.lower().split() for name, text in sorted(texts.items())}
    weights = {}
    for name, own in words.items():
        raw = {w: (1 + log(own.count(w))) * log(len(words) / sum(w in each for each in words.values())) for w in own}
        weights[name] = {w: share(x, sqrt(dot(raw, raw))) for w, x in raw.items()}
    vocabulary = {w for own in words.values() for w in own}
    index = {w: strongest({c: weights[c].get(w, 0) for c in words}, count) for w in vocabulary}
    return {
        name: strongest({c: sum(x * index[w].get(c, 0) for w, x in own.items()) for c in words}, count)
        for name, own in weights.items()
    }


def binomial_diversity(items, liked, everyones, genres):
    """Vargas and others (2014), with α = 0.5. `everyones` lists the item of each like."""
    every, size = set().union(*genres.values()), len(items)

    def chance(genre, k):
        p = sum(genre in genres[i] for i in everyones) / len(everyones)
        if any(genres[i] for i in liked):
            p = 0.5 * p + 0.5 * sum(genre in genres[i] for i in liked) / len(liked)
        return comb(size, k) * p**k * (1 - p) ** (size - k)

    counts = {g: k for g in every if (k := sum(g in genres[i] for i in items))}
    coverage = prod(chance(g, 0) ** (1 / len(every)) for g in every if g not in counts)
    patience = [
        1 if k == 1 else share(sum(chance(g, n) for n in range(k, size + 1)), 1 - chance(g, 0))
        for g, k in counts.items()
    ]
    return coverage * prod(p ** (1 / len(counts)) for p in patience) if counts else 0


def ridge_regression(columns, target, inputs, ridges):
    """The weights of all the columns: those of the inputs, and 0 for the rest."""
    some, weights = columns[:, inputs], np.zeros(columns.shape[1])
    weights[inputs] = np.linalg.solve(some.T @ some + np.diag(ridges[inputs]), some.T @ columns[:, target])
    return weights


def metrics(lists, training, test, features, threshold, length, graded):
    """Section 3.6, for the users of `lists`."""
    relevant = {u: {i for i, r in test[u].items() if r >= threshold} for u in lists}
    seen = {i: sum(i in each for each in training.values()) for i in features}
    liking = {i: sum(each.get(i, -1) >= threshold for each in training.values()) / len(training) for i in features}
    vectors = {i: dict.fromkeys(own, 1) for i, own in features.items()}
    likes = {u: [i for i, r in rated.items() if r >= threshold] for u, rated in training.items()}
    everyones = [i for own in likes.values() for i in own]
    rarest = min(filter(None, seen.values()))

    def mean(measure):
        return sum(measure(user, items) for user, items in lists.items()) / len(lists)

    def ndcg(u, items):
        gain = {i: 2 ** test[u][i] - 1 if graded else 1 for i in relevant[u]}
        ideal = sum(g / log2(k + 2) for k, g in enumerate(sorted(gain.values(), reverse=True)[:length]))
        return share(sum(gain.get(i, 0) / log2(k + 2) for k, i in enumerate(items)), ideal)

    def expected(novelty):
        return mean(
            lambda u, items: share(
                sum(novelty(i) / log2(k + 2) for k, i in enumerate(items) if i in relevant[u]),
                sum(1 / log2(k + 2) for k in range(len(items))),
            )
        )

    def err_ia(u, items):
        topics = [f for i, r in training[u].items() if r >= threshold for f in features[i]]
        total = 0
        for topic in set(topics):
            unmet = topics.count(topic) / len(topics)
            for k, item in enumerate(items):
                satisfied = 0.5 * (item in relevant[u] and topic in features[item])
                total, unmet = total + unmet * satisfied / (k + 1), unmet * (1 - satisfied)
        return total

    places = [i for items in lists.values() for i in items]
    shares = sorted(places.count(i) / len(places) for i in features if seen[i] or features[i] or i in places)
    precision = mean(lambda u, items: len(relevant[u] & set(items)) / length)
    recall = mean(lambda u, items: share(len(relevant[u] & set(items)), len(relevant[u])))
    return {
        "precision": precision,
        "recall": recall,
        "f1": share(2 * precision * recall, precision + recall),
        "ndcg": mean(ndcg),
        "mrr": mean(lambda u, items: next((1 / (k + 1) for k, i in enumerate(items) if i in relevant[u]), 0)),
        "epc": expected(lambda i: 1 - seen[i] / len(training)),
        "efd": expected(lambda i: -log2((seen[i] or rarest) / sum(seen.values()))),
        "ebn": mean(lambda u, items: -sum(liking[i] * log2(liking[i]) for i in items if liking[i])),
        "item-coverage": len(set(places)) / len(shares),
        "user-coverage": mean(lambda u, items: bool(items)),
        "gini": sum((2 * j - len(shares) - 1) * p for j, p in enumerate(shares, 1)) / (len(shares) - 1),
        "entropy": -sum(p * log2(p) for p in shares if p),
        "ild": mean(
            lambda u, items: share(
                sum(1 - cosine(vectors[a], vectors[b]) for a in items for b in items if a != b),
                len(items) * (len(items) - 1),
            )
        ),
        "err-ia": mean(err_ia),
        "binomial-diversity": mean(lambda u, items: binomial_diversity(items, likes[u], everyones, features)),
    }
