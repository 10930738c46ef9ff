package shop;

import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.ApplicationPidFileWriter;
import org.springframework.boot.web.context.WebServerPortFileWriter;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Service;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A Spring Boot web application. Once it listens, it writes application.pid and application.port. */
@SpringBootApplication
public class Shop {
    record Product(String name, int cents, LocalDate since) {}

    @Service
    static class Catalog {
        final Map<Integer, Product> products = new ConcurrentHashMap<>();
    }

    @RestController
    static class Products {
        private final Catalog catalog;

        Products(Catalog catalog) {
            this.catalog = catalog;
        }

        @GetMapping("/products/{id}")
        ResponseEntity<Product> get(@PathVariable int id) {
            return ResponseEntity.ofNullable(catalog.products.get(id));
        }

        @PutMapping("/products/{id}")
        Product put(@PathVariable int id, @RequestBody Product product) {
            catalog.products.put(id, product);
            return product;
        }
    }

    @RestController
    static class Housekeeping {
        /** Returns the bytes that are live. */
        @PutMapping("/collect")
        long collect() {
            System.gc();
            return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        }
    }

    public static void main(String[] arguments) {
        var application = new SpringApplication(Shop.class);
        application.addListeners(new ApplicationPidFileWriter(), new WebServerPortFileWriter());
        application.run(arguments);
    }
}
