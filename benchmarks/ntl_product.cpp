// Times NTL's product modulo x^32749 + 1, for constant_time_peers.py: c++ -O2 ntl_product.cpp -lntl
#include <NTL/GF2X.h>
#include <x86intrin.h>

#include <algorithm>
#include <cstdio>

int main() {
    const long r = 32749, passes = 20, calls = 201;
    const NTL::GF2XModulus modulus(NTL::GF2X(NTL::INIT_MONO, r) + 1);
    const NTL::GF2X a = NTL::random_GF2X(r), b = NTL::random_GF2X(r);
    NTL::GF2X product;
    // The least of several medians, as in `qcdfr bench`.
    unsigned long long cycles[calls], least = ~0ULL;
    for (long pass = 0; pass < passes; pass++) {
        for (auto &taken : cycles) {
            const auto start = __rdtsc();
            MulMod(product, a, b, modulus);
            taken = __rdtsc() - start;
        }
        std::sort(cycles, cycles + calls);
        least = std::min(least, cycles[calls / 2]);
    }
    std::printf("product took %llu cycles\n", least);
}
