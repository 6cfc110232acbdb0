/* LLVM sees a piece run at most once, by one thread. It may dissolve a variable only if that is
 * true of each piece that changes it, which is so where no piece changes a variable from outside.
 *
 * Whether a variable is changed may show only when the pointers to it have been dissolved. So any
 * whose address goes somewhere is kept at first, and is let go in a later round. */
#include "front/openmp/device/device.h"

#include "front/openmp/team/team.h"

#include <string.h>

#define KEEP_CROSSING BITCODE_KEEP ".crossing"

typedef struct Area {
    struct Area *outer;
    LLVMBasicBlockRef entry;
    int depth;
    bool holds_pieces;
} Area;

static bool opens_piece(LLVMValueRef terminator)
{
    return LLVMIsABranchInst(terminator) && LLVMGetNumSuccessors(terminator) == 2 &&
           !strcmp(llvm_callee_name(LLVMGetCondition(terminator)), MARKER_PIECE_NAME);
}

/* Gives each block its innermost piece. The block after a piece gets its own before the piece's
 * code can lead there. */
static Map areas_of(Arena *arena, LLVMValueRef function)
{
    Map areas = {0};
    LIST(LLVMBasicBlockRef) open = {0};
    Area *whole = NEW(arena, Area);
    whole->entry = LLVMGetEntryBasicBlock(function);
    map_put(arena, &areas, whole->entry, whole);
    LIST_PUSH(arena, open, whole->entry);
    while (open.count) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(open.at[--open.count]);
        Area *area = map_get(&areas, LLVMGetInstructionParent(terminator));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
            if (map_get(&areas, next)) continue;
            Area inner = {area, next, area->depth + 1};
            bool opens = i == 0 && opens_piece(terminator);
            area->holds_pieces |= opens;
            map_put(arena, &areas, next, opens ? arena_copy(arena, &inner, sizeof inner) : area);
            LIST_PUSH(arena, open, next);
        }
    }
    return areas;
}

static Area *common_area(Area *a, Area *b)
{
    while (a && a != b) {
        if (a->depth > b->depth)
            a = a->outer;
        else
            b = b->outer;
    }
    return b;
}

typedef struct Uses {
    const Map *areas;
    Area *declared_in;        /* NULL if nothing starts its life */
    Area *around, *of_writes; /* the innermost that holds all uses; the deepest that has a write */
    bool escapes;
    LLVMValueRef keeper;
} Uses;

static void find_uses(Uses *uses, LLVMValueRef address)
{
    FOR_USES (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        Area *area = map_get(uses->areas, LLVMGetInstructionParent(user));
        const char *callee = llvm_callee_name(user);
        bool starts;
        if (!strcmp(callee, KEEP_CROSSING)) uses->keeper = user;
        if (!area || llvm_is_remark(user)) continue;
        if (LLVMIsAGetElementPtrInst(user)) {
            find_uses(uses, user);
            continue;
        }
        uses->around = common_area(uses->around, area);
        if (llvm_lifetime_of(user, &starts)) {
            if (starts) uses->declared_in = area;
            continue;
        }
        bool is_copy = starts_with(callee, "llvm.mem");
        bool is_first = LLVMGetOperandUse(user, 0) == use;
        if (LLVMIsALoadInst(user) || (is_copy && !is_first)) continue;
        uses->escapes |= LLVMIsAStoreInst(user) ? is_first : !is_copy;
        if (!uses->of_writes || area->depth > uses->of_writes->depth) uses->of_writes = area;
    }
}

static bool has_pieces(const Bitcode *code, LLVMValueRef function)
{
    LLVMValueRef marker = LLVMGetNamedFunction(code->module, MARKER_PIECE_NAME);
    for (LLVMUseRef use = marker ? LLVMGetFirstUse(marker) : NULL; use; use = LLVMGetNextUse(use))
        if (llvm_function_of(LLVMGetUser(use)) == function) return true;
    return false;
}

bool crossing_settle(Bitcode *code, LLVMValueRef function)
{
    if (!has_pieces(code, function)) return false;
    Map areas = areas_of(code->arena, function);
    LlvmValues all = llvm_instructions(code->arena, function), freed = {0};
    LIST_FOR (alloca, all) {
        if (!LLVMIsAAllocaInst(*alloca) || !LLVMIsAConstantInt(LLVMGetOperand(*alloca, 0)))
            continue;
        Uses uses = {&areas};
        find_uses(&uses, *alloca);

        /* A temporary of the compiler's belongs to the piece that uses it. */
        Area *home = uses.declared_in ? uses.declared_in : uses.around;
        if (home && home->outer && !uses.declared_in &&
            LLVMGetInstructionParent(*alloca) == LLVMGetEntryBasicBlock(function))
            llvm_start_life(code, *alloca, LLVMGetFirstInstruction(home->entry));
        bool is_kept = home && ((uses.of_writes && uses.of_writes->depth > home->depth) ||
                                (uses.escapes && home->holds_pieces));
        if (is_kept && !uses.keeper) variables_keep(code, *alloca, KEEP_CROSSING);
        if (!is_kept && uses.keeper) LIST_PUSH(code->arena, freed, uses.keeper);
    }
    LIST_FOR (keeper, freed) LLVMInstructionEraseFromParent(*keeper);
    return freed.count;
}
