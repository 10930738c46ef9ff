package demo;

import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;

interface Products extends JpaRepository<Product, Long> {
    Optional<Product> findByName(String name);
}
