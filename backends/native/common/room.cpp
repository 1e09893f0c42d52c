#include "room.hpp"
#include "interface.hpp"

int pfe_room_for_thread(void) {
    pfe::claim_thread_data();
    return !pfe::address_space_is_limited() || pfe::room_for_thread();
}
