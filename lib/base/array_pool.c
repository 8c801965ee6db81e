/* Lending arrays. */
#include "base/array_pool.h"

ekman_status stock_take(struct stock *stock, int64_t size, struct loan **loan)
{
    for (size_t i = 0; i < stock->loans.count; i++) {
        if (stock->loans.items[i]->holders == 0 && stock->loans.items[i]->size == size) {
            *loan = stock_share(stock->loans.items[i]);
            return EKMAN_OK;
        }
    }

    struct loan *made;
    TRY(ALLOCATE(stock->memory, made, 1));
    *made = (struct loan){.size = size};
    TRY(ALLOCATE(stock->memory, made->values, size));
    TRY(LIST_ADD(stock->memory, stock->loans, made));
    *loan = stock_share(made);
    return EKMAN_OK;
}

struct loan *stock_share(struct loan *loan)
{
    if (loan != NULL) {
        loan->holders++;
    }
    return loan;
}

void stock_return(struct loan **loan)
{
    if (*loan != NULL) {
        (*loan)->holders--;
        *loan = NULL;
    }
}
