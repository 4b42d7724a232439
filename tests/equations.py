"""The recommenders' equations, word for word, over dictionaries and sets. They share no code with the product.

`ratings` maps a user to a dictionary from items to ratings, and `features` maps every item to a set.
"""

from math import exp, log, log2, sqrt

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
    }
