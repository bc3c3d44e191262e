(** Finite sums and the softmax: the facts that both parts use. *)

From Coq Require Export Lra Lia.
From Twoheads Require Export Model.

Lemma sum_ext n f g : (forall i, (i < n)%nat -> f i = g i) -> sum n f = sum n g.
Proof. induction n; intros H; simpl; [|rewrite IHn, H]; auto. Qed.

Lemma sum_le n f g : (forall i, (i < n)%nat -> f i <= g i) -> sum n f <= sum n g.
Proof. induction n; intros H; simpl; [lra|apply Rplus_le_compat; auto]. Qed.

Lemma sum_const n a : Σ (i < n) a = INR n * a.
Proof. induction n; [simpl; ring|]. rewrite S_INR; simpl; rewrite IHn; ring. Qed.

Lemma sum_zero n f : (forall i, (i < n)%nat -> f i = 0) -> sum n f = 0.
Proof. intros H. rewrite (sum_ext _ _ _ H), sum_const. ring. Qed.

Lemma sum_nonneg n f : (forall i, (i < n)%nat -> 0 <= f i) -> 0 <= sum n f.
Proof. intros H. rewrite <- (sum_zero n (fun _ => 0)) by auto. now apply sum_le. Qed.

Lemma sum_plus n f g : Σ (i < n) (f i + g i) = sum n f + sum n g.
Proof. induction n; simpl; lra. Qed.

Lemma sum_scale n a f : Σ (i < n) a * f i = a * sum n f.
Proof. induction n; simpl; lra. Qed.

Lemma sum_swap n m (f : nat -> nat -> R) : Σ (i < n) Σ (j < m) f i j = Σ (j < m) Σ (i < n) f i j.
Proof. induction n; simpl; [now rewrite sum_zero|now rewrite sum_plus, IHn]. Qed.

Lemma sum_split n m f : sum (n + m) f = sum n f + Σ (i < m) f (n + i)%nat.
Proof. induction m; [rewrite Nat.add_0_r|rewrite Nat.add_succ_r]; simpl; lra. Qed.

(** A sum with only one term that is not zero. *)
Lemma sum_single n k f :
  (k < n)%nat -> (forall i, (i < n)%nat -> i <> k -> f i = 0) -> sum n f = f k.
Proof.
  induction n; intros Hk H; [lia|simpl]. destruct (Nat.eq_dec k n) as [->|].
  - rewrite sum_zero; [ring|]. intros; apply H; lia.
  - rewrite IHn, (H n); auto; [ring|lia].
Qed.

Lemma dot_comm d u v : dot d u v = dot d v u.
Proof. apply sum_ext; intros; ring. Qed.

Lemma dot_ext d u u' v v' :
  (forall c, (c < d)%nat -> u c * v c = u' c * v' c) -> dot d u v = dot d u' v'.
Proof. apply sum_ext. Qed.

Lemma dot_add d u v w : dot d u (add v w) = dot d u v + dot d u w.
Proof. unfold dot. rewrite <- sum_plus. apply sum_ext; intros; unfold add; ring. Qed.

Lemma dot_scale d u a v : dot d u (fun c => a * v c) = a * dot d u v.
Proof. unfold dot. rewrite <- sum_scale. apply sum_ext; intros; ring. Qed.

(** The inner product with a basis vector reads one coordinate. *)
Lemma dot_basis d u k : (k < d)%nat -> dot d u (fun c => indicator (c =? k)) = u k.
Proof.
  intros H. unfold dot. rewrite (sum_single d k), Nat.eqb_refl; auto; [simpl; ring|].
  intros i _ ->%Nat.eqb_neq. simpl; ring.
Qed.
