// The constants of the two curves, in hexadecimal. An element of Fp2 is its c0 and then its c1.
//
// G1 is on y² = x³ + B, and G2 on the twist y² = x³ + TWIST_B. The tower has u² = -1, v³ = XI + u
// and w² = v. FROBENIUS is w^(p - 1). The Miller loop starts at Q and takes LOOP_BITS doublings,
// each followed by a sum or a difference where LOOP_PLUS or LOOP_MINUS has a bit.
#pragma once

#include <cstdint>

namespace pfe {

struct Bls12381 {
    static constexpr int FIELD_BYTES = 48, XI = 1, B = 4;
    static constexpr bool IS_BN = false;              // an M-type twist, and z < 0
    static constexpr uint64_t Z = 0xd201000000010000; // its magnitude
    static constexpr int LOOP_BITS = 63;
    static constexpr uint64_t LOOP_PLUS = 0x5201000000010000, LOOP_MINUS = 0x0;
    static constexpr uint8_t SMALLER_Y = 0x80, LARGER_Y = 0xa0, AT_INFINITY = 0xc0;
    static constexpr const char *P = "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf"
                                     "6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab";
    static constexpr const char *ORDER =
        "73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001";
    static constexpr const char *G1[] = {"17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905"
                                         "a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb",
                                         "8b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af60"
                                         "0db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1"};
    static constexpr const char *G2[] = {"24aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b"
                                         "4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8",
                                         "13e02b6052719f607dacd3a088274f65596bd0d09920b61a"
                                         "b5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e",
                                         "ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76"
                                         "d429a695160d12c923ac9cc3baca289e193548608b82801",
                                         "606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af2"
                                         "67492ab572e99ab3f370d275cec1da1aaa9075ff05f79be"};
    static constexpr const char *TWIST_B[] = {"4", "4"};
    static constexpr const char *FROBENIUS[] = {"1904d3bf02bb0667c231beb4202c0d1f0fd603fd3cbd5f4f"
                                                "7b2443d784bab9c4f67ea53d63e7813d8d0775ed92235fb8",
                                                "fc3e2b36c4e03288e9e902231f9fb854a14787b6c7b36fec"
                                                "0c8ec971f63c5f282d5ac14d6c7ec22cf78a126ddc4af3"};
    // On G1, (BETA·x, y) is -z²·(x, y).
    static constexpr const char *BETA = "5f19672fdf76ce51ba69c6076a0f77eaddb3a93be6f89688"
                                        "de17d813620a00022e01fffffffefffe";
};

struct Bn254 {
    static constexpr int FIELD_BYTES = 32, XI = 9, B = 3;
    static constexpr bool IS_BN = true; // a D-type twist, z > 0, and G1 is the whole curve
    static constexpr uint64_t Z = 0x44e992b44a6909f1; // its magnitude
    static constexpr int LOOP_BITS = 64;
    static constexpr uint64_t LOOP_PLUS = 0xa002004200804028, LOOP_MINUS = 0x2889008420a0480;
    static constexpr uint8_t SMALLER_Y = 0x80, LARGER_Y = 0xc0, AT_INFINITY = 0x40;
    static constexpr const char *P =
        "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47";
    static constexpr const char *ORDER =
        "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001";
    static constexpr const char *G1[] = {"1", "2"};
    static constexpr const char *G2[] = {
        "1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed",
        "198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2",
        "12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa",
        "90689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b"};
    static constexpr const char *TWIST_B[] = {
        "2b149d40ceb8aaae81be18991be06ac3b5b4c5e559dbefa33267e6dc24a138e5",
        "9713b03af0fed4cd2cafadeed8fdf4a74fa084e52d1852e4a2bd0685c315d2"};
    static constexpr const char *FROBENIUS[] = {
        "1284b71c2865a7dfe8b99fdd76e68b605c521e08292f2176d60b35dadcc9e470",
        "246996f3b4fae7e6a6327cfe12150b8e747992778eeec7e5ca5cf05f80f362ac"};
};

} // namespace pfe
