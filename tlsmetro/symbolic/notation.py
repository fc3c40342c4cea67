"""The symbols and matrices that every lesson shares."""

import sympy as sp

omega0, omega, theta, b, D, x = sp.symbols("omega_0 omega theta b D x", real=True)
b0, t, q, p, T, E, g = sp.symbols("b_0 t q p T E g", positive=True)
N = sp.Symbol("N", integer=True, positive=True)
k = sp.Symbol("k", integer=True, nonnegative=True)

definitions = {b: b0 * sp.sin(theta), D: omega - omega0 - 2 * b0 * sp.cos(theta)}
definitions[q] = sp.sqrt(D**2 + 4 * b**2).subs(definitions)

excited, ground = sp.ImmutableMatrix([1, 0]), sp.ImmutableMatrix([0, 1])
sigma_plus, sigma_minus = excited * ground.T, ground * excited.T
sigma_x = sigma_plus + sigma_minus
sigma_y = sp.I * (sigma_minus - sigma_plus)
sigma_z = excited * excited.T - ground * ground.T
