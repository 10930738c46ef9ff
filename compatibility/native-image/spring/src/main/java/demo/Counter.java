package demo;

import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Counter {
    private final Products products;

    Counter(Products products) {
        this.products = products;
    }

    /** Stores the product, and answers with what a query then finds. */
    @PutMapping("/products/{id}")
    Product.Details put(@PathVariable long id, @RequestBody Product.Details details) {
        products.save(new Product(id, details));
        return products.findByName(details.name()).orElseThrow().details();
    }
}
