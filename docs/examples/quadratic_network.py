"""A neural network with one hidden layer of squares, run on encrypted images.

Its scores are D·(P·x)², squared entry by entry: one quadratic form for each class. Anyone can
encrypt an image with the public key. The holder of the keys learns ten scores, each with its noise.
"""

import numpy as np
from sklearn.datasets import load_digits

import pfe_framework as pfe

RANK, CLASSES = 20, 10

pixels, labels = load_digits(return_X_y=True)
images = np.column_stack([np.full(len(pixels), 16), pixels])  # a constant, for biases
dice = np.random.default_rng(0)
test, train = np.split(dice.permutation(len(images)), [20])

# Train in floats, by gradient descent with momentum on the cross-entropy.
x, wanted = images[train] / 16, np.eye(CLASSES)[labels[train]]
P, D = dice.normal(0, 0.1, (RANK, x.shape[1])), dice.normal(0, 0.1, (CLASSES, RANK))
P_step, D_step = np.zeros_like(P), np.zeros_like(D)
for _ in range(300):
    hidden = x @ P.T
    odds = np.exp((scores := hidden**2 @ D.T) - scores.max(axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - wanted) / len(x)
    P_step = 0.9 * P_step + (2 * hidden * (error @ D)).T @ x
    D_step = 0.9 * D_step + error.T @ hidden**2
    P, D = P - 0.05 * P_step, D - 0.05 * D_step

model = pfe.QuadraticModel.from_factors(P / 16, D, images[train], classes=range(CLASSES))
qfe = pfe.scheme("sgp")
master = qfe.setup(model.n)
ciphertexts = model.encrypt(qfe, master.public_key, images[test])
scores = model.decrypt(qfe, model.keygen(qfe, master), ciphertexts)

right = int((model.predict(scores) == labels[test]).sum())
print(f"{right} of {len(test)} encrypted images classified correctly")
